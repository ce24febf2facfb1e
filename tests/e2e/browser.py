"""Headless Chromium, with waits for conditions."""

import shutil

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait
from yard import PATIENCE

# Its sandbox needs privileges that containers lack, and it only ever sees our own pages. No other name resolves.
ARGUMENTS = [
    "--headless",
    "--no-sandbox",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--force-prefers-reduced-motion",
    "--hide-scrollbars",
    "--lang=en-US",
]


def program(name):
    found = shutil.which(name)
    assert found, f"{name} is not installed"
    return found


class Browser:
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = program("chromium")
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        for argument in ARGUMENTS:
            options.add_argument(argument)
        self.driver = webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver")))
        self.resize(1280, 900)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.driver.quit()

    def resize(self, width, height):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def prefer(self, theme):
        features = [{"name": "prefers-color-scheme", "value": theme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def open(self, url):
        self.driver.get(url)
        self.find("h1")

    def go(self, path, title):
        """To a page of the console that is open."""
        self.script("location.hash = arguments[0]", path)
        self.await_text("h1", title)

    def script(self, source, *arguments):
        return self.driver.execute_script(source, *arguments)

    def until(self, condition, what):
        waiting = WebDriverWait(self.driver, PATIENCE, 0.1, [StaleElementReferenceException])
        return waiting.until(lambda _: condition(), f"gave up waiting for {what}")

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def find(self, selector):
        return self.until(lambda: self.all(selector), selector)[0]

    def texts(self, selector):
        return self.script("return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)", selector)

    def await_text(self, selector, text):
        self.until(lambda: any(text in each for each in self.texts(selector)), f'"{text}" in {selector}')

    def click(self, label):
        """A button or link."""

        def clicked():
            found = self.driver.find_elements(By.XPATH, f'//*[self::button or self::a][normalize-space()="{label}"]')
            return found and not found[-1].click()

        self.until(clicked, label)

    def fill(self, **values):
        for name, value in values.items():
            self.find(f'[name="{name}"]').send_keys(value)

    def press(self, *keys):
        webdriver.ActionChains(self.driver, duration=0).send_keys(*keys).perform()

    def complaints(self):
        """Exceptions and breaches of the content policy since the last call. Refused requests are neither."""
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["source"] != "network"]
