"""Options that several commands take."""

from datetime import datetime

import click


def _time(_context: click.Context, _option: click.Parameter, typed: str | None) -> datetime | None:
    if typed is None:
        return None
    from compiler.source.dates import moment, parse_date

    try:
        return moment(parse_date(typed))
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
now_option = click.option("--now", metavar="TIME", callback=_time, help="The time that `publish_at` is compared with.")
content_option = click.option("--content", metavar="DIR", help="Read this folder instead of content.path.")
out_option = click.option("--out", metavar="DIR", help="Write to this folder instead of site.output.")
strict_option = click.option("--strict", is_flag=True, help="Exit with status 1 on a warning too.")
at_option = click.option("--at", metavar="GIT-REV", help="Use that commit's content and templates.")
destination_option = click.option(
    "--destination", "destinations", metavar="NAME", multiple=True, help="Only this destination. Repeatable."
)
