"""A page object for the web page."""

import base64
import re
from pathlib import Path

JOBS = "analyse solve printout power tail check derive proofs exercises assignment".split()  # noqa: SIM905

CREATE_DATA_TRANSFER_SCRIPT = """(files) => {
    const transfer = new DataTransfer();
    for (const [name, content] of Object.entries(files)) {
        transfer.items.add(new File([Uint8Array.from(atob(content), (text) => text.charCodeAt(0))], name));
    }
    return transfer;
}"""


class BrowserTab:
    """Its locators are restricted to the visible job."""

    def __init__(self, page, url):
        self.page, self.url = page, url
        self.job = page.locator("main > section:visible")
        self.editor = self.job.locator(".cm-content")

    def open_job(self, job):
        self.page.goto(f"{self.url}#{job}")
        self.page.locator(f"[data-job={job}][aria-busy=false]:visible").wait_for()

    def reload_page(self):
        self.page.reload()
        self.wait_until_idle()

    def get_field(self, name):
        return self.job.locator(f"[name={name}]")

    def get_role_select(self, column_name):
        return self.job.get_by_label(f"Role of {column_name}", exact=True)

    def fill_fields(self, **values):
        self.job.evaluate(
            "(job) => job.querySelectorAll('form details').forEach((item) => (item.open = true))"
        )
        for name, value in values.items():
            field = self.get_field(name)
            match field.first.evaluate("(field) => (field.closest('[data-editor]') ? 'editor' : field.type)"):
                case "editor":
                    self.editor.press("ControlOrMeta+a")
                    self.page.keyboard.insert_text(value)
                case "select-one":
                    field.select_option(value)
                case "checkbox":
                    field.set_checked(value)
                case "radio":
                    self.job.locator(f"[name={name}][value={value}]").check()
                case _:
                    field.fill(value)

    def submit_form(self, **values):
        self.fill_fields(**values)
        self.job.locator(".actions > button").first.click()
        self.wait_until_idle()

    def drop_files(self, field_name, contents_by_name):
        files = {name: base64.b64encode(content).decode() for name, content in contents_by_name.items()}
        transfer = self.page.evaluate_handle(CREATE_DATA_TRANSFER_SCRIPT, files)
        self.get_field(field_name).dispatch_event("drop", {"dataTransfer": transfer})

    def wait_until_idle(self):
        self.page.locator("main > section[aria-busy=false]:visible").wait_for()

    def wait_for_value(self, name, expected):
        field = self.get_field(name).element_handle()
        self.page.wait_for_function("([field, value]) => field.value === value", arg=[field, expected])

    def wait_for_text(self, selector, text):
        self.job.locator(selector, has_text=text).first.wait_for()

    def get_text(self, selector=".result"):
        return re.sub(r"\s+", " ", self.job.locator(selector).text_content())

    def get_command(self):
        assert self.job.locator(".error").all_text_contents() == []
        return self.get_text(".command code")

    def get_row(self, source):
        cells = self.job.locator(".data tr", has=self.page.locator(f"td:first-child:text-is('{source}')"))
        return [text.split("=")[-1].strip() for text in cells.last.locator("td").all_text_contents()][1:]

    def get_field_error(self, name):
        """Return the error of the field `name`, which must be directly below it."""
        field = self.get_field(name)
        assert field.get_attribute("aria-invalid") == "true"
        message = self.page.locator(f"#{field.get_attribute('aria-describedby')}")
        box = field.bounding_box() or self.job.locator(".editor").bounding_box()
        assert 0 <= message.bounding_box()["y"] - box["y"] - box["height"] < 40
        return message.text_content()

    def download_file(self, label):
        with self.page.expect_download() as download_info:
            self.job.get_by_role("button", name=label, exact=True).click()
        return download_info.value.suggested_filename, Path(download_info.value.path()).read_bytes()
