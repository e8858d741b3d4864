"""A short visit to one site in Firefox and in WebKit, through WebDriver."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from threading import Event

import pytest
from selenium import webdriver
from selenium.webdriver.common.keys import Keys

from tests.site.awkward import diagram, filler
from tests.site.browsing import hosted, web_tool
from tests.site.serving import eventually
from tests.support.vault import Vault

# Selenium's class for WebKit calls its own base in an outdated way.
pytestmark = pytest.mark.filterwarnings("ignore:setting remote_server_addr:DeprecationWarning")

NOTES = {
    "index.md": "Go to [[Guide#Far down]].",
    "Guide.md": (
        "$$\\frac{a}{b}$$\n\n"
        + diagram("graph TD\nSeed --> Sprout --> Tree")
        + f"{filler('Upper', 6)}![[late.svg]]\n\n## Far down\n\n{filler('Lower')}"
    ),
    "late.svg": '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 10 10"><circle r="9"/></svg>',
    "トマト.md": "水やりはあさにします。",
}
# WebDriver has no input method, so these are the events that one sends. Its Enter chooses a word, and opens nothing.
COMPOSE = """
const input = document.activeElement;
const send = (Type, name, more) => input.dispatchEvent(new Type(name, { bubbles: true, cancelable: true, ...more }));
if (arguments[0] === "start") {
  send(CompositionEvent, "compositionstart");
  input.value = "水やり";
  send(InputEvent, "input", { isComposing: true, inputType: "insertCompositionText" });
} else {
  const isLeftAlone = send(KeyboardEvent, "keydown", { key: "Enter", keyCode: 229, isComposing: true });
  send(CompositionEvent, "compositionend", { data: input.value });
  return isLeftAlone;
}
"""


def driver_path(variable):
    if not {variable, "WIKIC_WEB_TOOLS"} <= os.environ.keys():
        pytest.skip(f"{variable} or WIKIC_WEB_TOOLS is not set; see .ci/setup/other-browsers.sh")
    return os.environ[variable]


@contextmanager
def firefox():
    path = driver_path("WIKIC_GECKODRIVER")
    options = webdriver.FirefoxOptions()
    options.binary_location, options.page_load_strategy = shutil.which("firefox-esr"), "eager"
    options.add_argument("--headless")
    options.set_preference("network.dns.disabled", True)  # so that it reaches no other machine
    options.set_preference("network.proxy.type", 0)
    with webdriver.Firefox(options, webdriver.FirefoxService(path)) as driver:
        yield driver


@contextmanager
def webkit():
    path = driver_path("WIKIC_WEBKIT_DRIVER")
    options = webdriver.WebKitGTKOptions()
    options.page_load_strategy = "eager"
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as screen:
        try:
            environment = os.environ | {"DISPLAY": f":{screen.stdout.readline().strip()}"}
            with webdriver.WebKitGTK(options, webdriver.WebKitGTKService(path, env=environment)) as driver:
                yield driver
        finally:
            screen.terminate()


@pytest.fixture(params=[firefox, webkit])
def driver(request):
    with request.param() as started:
        yield started


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    vault = Vault(tmp_path_factory.mktemp("short")).write(NOTES)
    (vault.root / "templates/assets").mkdir(parents=True)
    if "WIKIC_WEB_TOOLS" in os.environ:
        shutil.copy(web_tool("mermaid/mermaid.min.js"), vault.root / "templates/assets")
    vault.build()
    return vault.site


def test_reading_math_a_diagram_a_late_image_and_search(driver, site):
    def read(selector, what="textContent"):
        return driver.execute_script(f"return document.querySelector(arguments[0])?.{what}", selector)

    def top_of(selector):
        return read(selector, "getBoundingClientRect().top")

    may_arrive = Event()
    with hosted(site, before=lambda path: path.endswith("late.svg") and may_arrive.wait(30)) as url:
        driver.get(url)
        eventually(lambda: "Guide" in (read(".tree") or ""))
        driver.execute_script("document.querySelector('article a').click()")
        eventually(lambda: "Sprout" in (read(".mermaid svg") or ""))
        assert top_of("mfrac > :first-child") + 10 < top_of("mfrac > :last-child")
        may_arrive.set()
        eventually(lambda: read("article img", "complete") and read("article img", "height") > 100)
        eventually(lambda: 50 < top_of("#far-down") < 100, seconds=5)

        driver.find_element("css selector", ".open-search").click()
        eventually(lambda: read("dialog[open] input:focus", "tagName"))
        driver.execute_script(COMPOSE, "start")
        assert driver.execute_script(COMPOSE, "choose")
        eventually(lambda: read("[role=option] strong") == "トマト")
        assert "/guide/" in driver.current_url
        driver.switch_to.active_element.send_keys(Keys.ENTER)
        eventually(lambda: read("h1") == "トマト" and read("article mark"))
