"""Text for tests whose pages must be long enough to be worth a model's time."""


def paragraph(topic, number=0):
    return (
        f"Part {number} about {topic} explains how {topic} is planned, who looks after {topic} from week to week, "
        f"and what went wrong with {topic} in year {2000 + number} before the team changed its habits."
    )


def long_note(topic, sections=3):
    return "".join(
        f"## {topic.title()} {section}\n\n{paragraph(topic, 2 * section)}\n\n{paragraph(topic, 2 * section + 1)}\n\n"
        for section in range(sections)
    )
