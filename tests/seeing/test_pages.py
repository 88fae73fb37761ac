"""The console and Neo4j Browser, in Chromium."""

import subprocess
import sys
from urllib.parse import urlsplit

import httpx
import pytest
from playwright.sync_api import expect

from tests.scripted import Raw
from tests.support import eventually, said, texts

MARKUP = '<img src=x onerror="window.struck=1"><b>Tallow Mill</b> is ours'

expect.set_options(timeout=30_000)


def log_in(page, service, namespace, owner=False):
    page.goto(service.url)
    page.get_by_label("Token").fill(service.token() if owner else service.token(namespace=namespace, user="ana"))
    page.keyboard.press("Enter")
    page.get_by_label("Space").select_option(label=f"ana ({namespace})")
    expect(page.locator("main:not([aria-busy]) h1")).to_contain_text("memor")


def tab_to(page, text):
    """And press it."""
    expect(page.locator("main[aria-busy]")).to_have_count(0)
    for _ in range(60):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.matches('a, button') && document.activeElement.textContent") == text:
            return page.keyboard.press("Enter")
    return pytest.fail(f"The keyboard never reaches {text}.")


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_console_by_keyboard_at_phone_width(page, service, mem, namespace):
    mem.add(
        "Our rye comes from Tallow Mill " + "x" * 200, kind="supplier", collection="work.flour", data={"sacks": 2**60}
    )
    marked = mem.add(MARKUP)
    mem.link(marked, "extends", mem.list()[0])
    mem.flush()
    page.set_viewport_size({"width": 360, "height": 740})
    log_in(page, service, namespace)
    expect(page.locator(".card .text").first).to_have_text(MARKUP)
    assert fits(page)
    page.get_by_label("Kind").select_option("supplier")
    expect(page.locator("h1")).to_have_text("1 memory")
    tab_to(page, "Edit")
    page.keyboard.press("Control+A")
    page.keyboard.type("Our rye is from Tallow Mill")
    tab_to(page, "Save")
    expect(page.locator(".card .text")).to_have_text("Our rye is from Tallow Mill")
    assert mem.list()[0].data == {"sacks": 2**60}

    tab_to(page, "Search")
    expect(page.get_by_label("Query")).to_be_focused()
    page.keyboard.type("rye\n")
    expect(page.locator(".why").first).to_contain_text("words")
    expect(page.locator(".path")).to_contain_text("Our rye")
    assert fits(page) and float(page.locator(".score").first.inner_text()) > 0.3
    tab_to(page, "Our rye is from Tallow Mill")
    expect(page.locator("svg .edge")).to_have_text("extended by")
    expect(page.locator("section").last.locator(".card")).to_have_count(2)
    assert fits(page) and page.locator("main img, svg b").count() == 0 and page.evaluate("window.struck") is None
    tab_to(page, "Delete")
    tab_to(page, "Delete")
    expect(page.locator("h1")).to_have_text("1 memory")
    tab_to(page, "Clear all…")
    expect(page.get_by_label("to confirm")).to_be_focused()
    page.keyboard.type("no\n")
    assert mem.count() == 1
    page.get_by_label("to confirm").fill("erase")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("0 memories")


def test_the_review_queues(page, service, mem, smart, model, namespace):
    old, new = mem.add_many(["The oven is due in May", "They say August for the service"])
    mem.link(new, "contradicts", old)
    mem.merge(mem.add_many(["Tea", "Cocoa"]))
    mem.supervision.enable()
    mem.add_messages([said("When do you open?"), {"role": "assistant", "content": "At nine."}])
    model.on("enrich", Raw("not JSON"))
    smart.add("The kiln is cold")
    assert (mem.flush().waiting, smart.flush().failed) == (0, 1)
    log_in(page, service, namespace)
    page.get_by_role("link", name="Review").click()
    expect(page.get_by_label("Failed jobs")).to_contain_text("no JSON")
    model.reset()
    for queue, button in (("Conflicts", "Keep this one"), ("Merges", "Undo the merge"), ("Failed jobs", "Retry all")):
        page.get_by_label(queue).get_by_role("button", name=button).last.click()
        expect(page.get_by_label(queue).locator(".empty")).to_be_visible()
    page.get_by_role("button", name="Correct").click()
    page.get_by_role("textbox", name="Answer").fill("At ten.")
    page.get_by_role("button", name="Promote").click()
    expect(page.get_by_label("Answers").locator(".empty")).to_be_visible()
    assert mem.get(old).status == "superseded" and {"Tea", "Cocoa"} <= set(texts(mem.list()))
    assert mem.list(kinds="qa")[0].data["answer"] == "At ten."
    eventually(lambda: smart.jobs.list() == [])


def test_the_owner_follows_a_link_into_browser_and_erases_a_user(page, service, mem, namespace):
    mem.scope(agent="bot").add("With the bot")
    mem.add("Porto")
    log_in(page, service, namespace, owner=True)
    page.get_by_role("link", name="Porto").click()
    with page.context.expect_page() as opened:
        page.get_by_role("button", name="Open in Neo4j Browser").click()
    expect(opened.value.locator("g.node").first).to_contain_text("Porto")
    opened.value.close()
    page.get_by_role("link", name="Memories").click()
    page.get_by_role("button", name="Clear all").click()
    expect(page.get_by_role("dialog")).to_contain_text("2 memories")
    page.get_by_label("to confirm").fill("erase")
    page.keyboard.press("Enter")
    eventually(lambda: namespace not in [space.namespace for space in mem.admin.spaces()])


def test_browser_opens_logged_in_styled_and_guided_and_contacts_nothing_outside(page, mem):
    mem.add("Porto")
    mem.concepts.define("Douro", "A river")
    reached = set()
    page.on("requestfinished", lambda request: reached.add(urlsplit(request.url).hostname))
    page.on("requestfailed", lambda request: request.failure == "csp" or reached.add(urlsplit(request.url).hostname))
    command = [sys.executable, "-m", "graphmem", "browser", "--no-open", "--port", "0"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            link = process.stdout.readline().strip()
            page.goto(link)
            for caption, colour in (("Porto", "#FFD36E"), ("Douro", "#C9A7F0")):
                node = page.locator("g.node", has_text=caption).first
                expect(node.locator("circle.b-outline")).to_have_attribute("fill", colour)
            page.locator("pre.runnable").first.click()
            page.keyboard.press("Control+Enter")
            expect(page.locator("th", has_text="memories")).to_be_visible()
            page.get_by_test_id("navigationFavorites").click()
            page.get_by_test_id("expandFolder-graphmem").click()
            page.get_by_text("What does each space hold?").click()
            page.keyboard.press("Control+Enter")
            expect(page.locator("th", has_text="total")).to_be_visible()
            assert mem.admin.connection.password not in page.evaluate("JSON.stringify(localStorage)") + link + page.url
            base, _, ticket = link.partition("#ticket=")
            assert httpx.post(f"{base}graphmem/login", headers={"Authorization": f"Bearer {ticket}"}).status_code == 403
            assert httpx.get(base, headers={"Host": "other.example:80"}).status_code == 404
        finally:
            process.terminate()
    assert reached - {None} == {"localhost"}
