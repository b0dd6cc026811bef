"""The page in headless Chromium."""

import re
import shutil

import openpyxl
import pytest

import wenlei

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=30_000)

TEXTS = ["发票的抬头写错了，请重新开一张", "快递三天了还没有到", "<img src=x>想问一下", "这个怎么弄"]


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """Opens a service's page. Afterwards, no script has failed, broken the policy or asked another host."""
    faults, contexts = [], []

    def open_page(service, locale="en", view=""):
        contexts.append(browser.new_context(locale=locale))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda note: note.type != "error" or "status of 4" in note.text or faults.append(note.text))
        page.on("request", lambda request: service.url in request.url or faults.append(request.url))
        page.goto(f"{service.url}/{view}")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


def unlock(page, token="open-sesame"):
    page.get_by_label("Enter the access token").fill(token)
    page.keyboard.press("Enter")


def choose_file(page, texts):
    page.set_input_files("#file", {"name": "工单.txt", "mimeType": "text/plain", "buffer": "\n".join(texts).encode()})
    expect(page.locator("#review")).to_be_visible()


def downloaded(page, button, folder):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def test_a_typed_text_shows_its_label_and_evidence_in_either_language(visit, service, model):
    page, text = visit(service, "zh-CN"), "😀𠮷<b>发票</b>的抬头写错了"
    page.get_by_label("在这里输入").fill(text)
    expect(page.locator("#verdict")).to_contain_text("发票开具 把握")
    assert page.text_content("#evidence") == text
    assert (
        max(model.explain(text).spans, key=lambda span: span.weight).text
        in page.locator("#evidence mark.for.level-4").all_text_contents()
    )
    page.get_by_role("button", name="English").click()
    expect(page.locator("#verdict")).to_contain_text("sure")
    page.fill("#entry", "𐎀𐎁")
    expect(page.locator("#verdict")).to_contain_text("knows nothing")


def test_lone_surrogates_and_nul_can_be_pasted(visit, service):
    page = visit(service)
    page.eval_on_selector("#entry", r"e => { e.value = '发票\ud800抬头\0'; e.dispatchEvent(new Event('input')) }")
    expect(page.locator("#verdict")).to_contain_text("发票开具")


def test_a_dropped_workbook_is_asked_about_and_downloaded_labelled(visit, service, model, tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("三月")
    for row in [("来电描述", "处理描述"), *zip(TEXTS, reversed(TEXTS), strict=True)]:
        book.active.append(row[::-1])
        sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    page = visit(service)
    files = page.evaluate_handle(
        "b => { const d = new DataTransfer(); d.items.add(new File([new Uint8Array(b)], '工单.xlsx')); return d }",
        list((tmp_path / "book.xlsx").read_bytes()),
    )
    page.dispatch_event("body", "drop", {"dataTransfer": files})
    page.get_by_role("button", name="三月").click()
    page.get_by_role("button", name="处理描述").click()
    expect(page.locator("#result-title")).to_have_text("4 rows labelled")
    page.select_option("#column", "来电描述")
    path = downloaded(page, "Download labelled", tmp_path)
    assert path.name == "工单-labelled.xlsx"
    assert [row[2] for row in openpyxl.load_workbook(path).active.values] == ["predicted", *model.predict(TEXTS)]


def test_rows_are_corrected_from_the_keyboard(visit, service, model, tmp_path):
    page = visit(service, view="#sheet")
    choose_file(page, TEXTS)
    ranked = sorted(zip(model.rank(TEXTS), TEXTS, strict=True), key=lambda pair: pair[0][0][1])
    for key in ["2", "3", "Backspace", "Enter", "ArrowRight", "/"]:
        page.keyboard.press(key)
    page.keyboard.type("新类别1")
    page.keyboard.press("Enter")
    expect(page.locator("#progress")).to_contain_text("3 of 4 checked, 2 changed")
    corpus = wenlei.read(downloaded(page, "Download corrections", tmp_path))
    assert corpus.texts == [ranked[row][1] for row in (0, 1, 3)]
    assert corpus.labels == [ranked[0][0][1][0], ranked[1][0][0][0], "新类别1"]


def test_a_broken_file_shows_the_cause(visit, service):
    page = visit(service, view="#sheet")
    page.set_input_files("#file", {"name": "坏.xlsx", "mimeType": "", "buffer": b"PK\x03\x04"})
    expect(page.get_by_role("alert")).to_contain_text("坏.xlsx is damaged")


def test_the_token_is_asked_for_until_it_is_right(visit, locked):
    page = visit(locked)
    unlock(page, "wrong")
    expect(page.get_by_text("That token is wrong")).to_be_visible()
    unlock(page)
    expect(page.locator("#about")).to_contain_text("trained on")
    page.reload()
    expect(page.locator("#about")).to_contain_text("trained on")


@pytest.mark.parametrize("kind", ["integer", "multilabel", "hierarchical"])
def test_every_kind_of_label_is_shown_and_corrected(visit, locked, kinds, tmp_path, kind):
    model = kinds[kind]
    locked.swap(model)
    (first, _), (second, _) = model.rank(TEXTS[:1], 2)[0]
    page = visit(locked)
    unlock(page)
    page.fill("#entry", TEXTS[0])
    expect(page.locator("#verdict")).to_contain_text(re.compile(f"^{first} "))
    page.get_by_role("link", name="Label a spreadsheet").click()
    choose_file(page, TEXTS[:1])
    page.keyboard.press("2")
    page.keyboard.press("Enter")
    corpus = wenlei.read(downloaded(page, "Download corrections", tmp_path))
    assert corpus.labels == [[first, second] if model.multilabel else str(second)]
