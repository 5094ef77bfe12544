package io.tarry.it.harness;

import static io.tarry.it.harness.TestTimeout.await;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Map;
import java.util.logging.Level;
import org.openqa.selenium.By;
import org.openqa.selenium.ElementNotInteractableException;
import org.openqa.selenium.NoSuchElementException;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.StaleElementReferenceException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;

/**
 * A user of the console in Chromium. Each method waits until what it needs is on the page. Closing fails the test if a script has failed, or the
 * page has tried to load anything from elsewhere.
 */
public final class Browser implements AutoCloseable {
    /** It is not a whole number of hours from UTC, so a time in the wrong zone cannot pass for the right one. */
    public static final ZoneId ZONE = ZoneId.of("Asia/Kolkata");

    /** Starting Chromium takes seconds, so the tests of one process share it. */
    private static ChromeDriver shared;

    private final ChromeDriver driver = driver();
    private final String address;

    public Browser(int httpPort) {
        this("localhost:" + httpPort);
    }

    /** The address may start with {@code user:password@}. */
    public Browser(String address) {
        this.address = address;
        setScreen(1280, "light");
    }

    private static synchronized ChromeDriver driver() {
        if (shared == null) {
            var options = new ChromeOptions()
                    .setBinary(Programs.require("chromium").toFile())
                    .addArguments(
                            "--headless",
                            "--disable-gpu",
                            "--disable-quic",
                            "--no-first-run",
                            "--disable-background-networking",
                            "--disable-component-update",
                            "--disable-sync",
                            "--lang=en-US");
            if (System.getProperty("user.name").equals("root")) {
                options.addArguments("--no-sandbox"); // Chromium refuses to start as root otherwise.
            }
            var service = new ChromeDriverService.Builder()
                    .usingDriverExecutable(Programs.require("chromedriver").toFile())
                    .usingPort(Ports.reserve())
                    .withEnvironment(Map.of("TZ", ZONE.getId()))
                    .build();
            shared = new ChromeDriver(service, options);
            Runtime.getRuntime().addShutdownHook(new Thread(shared::quit));
        }
        return shared;
    }

    /** The colour scheme is {@code light} or {@code dark}. */
    public Browser setScreen(int width, String colourScheme) {
        driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", 900, "deviceScaleFactor", 1, "mobile", false));
        driver.executeCdpCommand(
                "Emulation.setEmulatedMedia",
                Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", colourScheme))));
        return this;
    }

    /** Goes to a view, such as {@code pending?topic=orders}. */
    public Browser open(String view) {
        pointAway();
        driver.get("http://" + address + "/#" + view);
        return this;
    }

    public Browser reload() {
        driver.navigate().refresh();
        return this;
    }

    public Browser back() {
        driver.navigate().back();
        return this;
    }

    /** Clicks the link or button with this text, and takes the pointer away again. */
    public Browser click(String text) {
        retry(() -> control(text).click());
        return pointAway();
    }

    public Browser doubleClick(String text) {
        retry(() -> actions().doubleClick(control(text)).perform());
        return pointAway();
    }

    /** Clicks the first element that a CSS selector finds. */
    public Browser clickOn(String selector) {
        retry(() -> driver.findElement(By.cssSelector(selector)).click());
        return pointAway();
    }

    /** Opens the first row with this text, by its first link. */
    public Browser openRow(String text) {
        retry(() -> driver.findElement(By.xpath("//tbody/tr[contains(., '" + text + "')]//a"))
                .click());
        return pointAway();
    }

    private WebElement control(String text) {
        String within = driver.findElements(By.cssSelector("dialog[open]")).isEmpty() ? "" : "//dialog";
        return driver.findElement(
                By.xpath(within + "//*[self::a or self::button][not(@disabled)][normalize-space() = '" + text + "']"));
    }

    public Browser type(String field, String text) {
        retry(() -> {
            WebElement input = fieldNamed(field);
            input.clear();
            input.sendKeys(text);
        });
        return this;
    }

    public Browser choose(String field, String option) {
        // The driver's click on an option leaves out the input event that a user's has.
        retry(() -> {
            fieldNamed(field)
                    .findElement(By.xpath("option[normalize-space() = '" + option + "']"))
                    .click();
            run("arguments[0].dispatchEvent(new Event('input', {bubbles: true}))", fieldNamed(field));
        });
        return this;
    }

    /** Fills in a date and a time. The keys for that differ between languages, so this sets the value. */
    public Browser setTime(String field, long epochMs) {
        String local = DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss")
                .format(Instant.ofEpochMilli(epochMs).atZone(ZONE));
        retry(() -> run(
                "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input', {bubbles: true}))",
                fieldNamed(field),
                local));
        return this;
    }

    private WebElement fieldNamed(String name) {
        return driver.findElement(By.cssSelector("[name='" + name + "']"));
    }

    public Browser press(CharSequence... keys) {
        actions().sendKeys(keys).perform();
        return this;
    }

    public Browser pointAt(String selector) {
        retry(() -> actions()
                .moveToElement(driver.findElement(By.cssSelector(selector)))
                .perform());
        return this;
    }

    public Browser pointAway() {
        actions().moveToLocation(1, 1).perform();
        return this;
    }

    public Actions actions() {
        return new Actions(driver, Duration.ZERO);
    }

    public Object run(String script, Object... arguments) {
        return driver.executeScript(script, arguments);
    }

    /** Returns the text of each element that a CSS selector finds, with each run of spaces and line ends as one space. */
    public List<String> texts(String selector) {
        var texts = (List<?>) run(
                "return [...document.querySelectorAll(arguments[0])].map(each => each.innerText.replace(/\\s+/g, ' ').trim())",
                selector);
        return texts.stream().map(String::valueOf).toList();
    }

    /** Returns one column of the table in the card with this title. Columns count from 1. */
    public List<String> column(String card, int column) {
        return texts("section[aria-label='%s'] tbody td:nth-child(%d)".formatted(card, column));
    }

    public Browser seesColumn(String card, int column, String... cells) {
        await("the table").untilAsserted(() -> assertThat(column(card, column)).containsExactly(cells));
        return this;
    }

    public Browser sees(String... texts) {
        return seesIn("body", texts);
    }

    public Browser seesIn(String selector, String... texts) {
        await("the page")
                .untilAsserted(
                        () -> assertThat(String.join(" ", texts(selector))).contains(texts));
        return this;
    }

    public Browser seesNo(String... texts) {
        await("the page").untilAsserted(() -> assertThat(texts("body").get(0)).doesNotContain(texts));
        return this;
    }

    /** Lets the page download files to a new folder, and copy to the clipboard. */
    public Path allowDownloadsAndCopying() {
        Path folder = Build.newFolder("downloads");
        driver.executeCdpCommand(
                "Browser.setDownloadBehavior", Map.of("behavior", "allow", "downloadPath", folder.toString()));
        driver.executeCdpCommand(
                "Browser.grantPermissions",
                Map.of("permissions", List.of("clipboardReadWrite", "clipboardSanitizedWrite")));
        return folder;
    }

    /** Saves a picture of the page in {@code target/screenshots}, for a person to look at. */
    public Browser screenshot(String name) {
        try {
            Files.write(
                    Files.createDirectories(Build.DIRECTORY.resolve("screenshots"))
                            .resolve(name + ".png"),
                    driver.getScreenshotAs(OutputType.BYTES));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return this;
    }

    private void retry(Runnable step) {
        await("an element of the page")
                .ignoreExceptionsMatching(e -> e instanceof NoSuchElementException
                        || e instanceof StaleElementReferenceException
                        || e instanceof ElementNotInteractableException)
                .untilAsserted(step::run);
    }

    @Override
    public void close() {
        driver.get("about:blank");
        // Chromium also logs each refused request, and many tests cause those.
        assertThat(driver.manage().logs().get(LogType.BROWSER).getAll())
                .filteredOn(entry -> entry.getLevel().equals(Level.SEVERE))
                .map(LogEntry::getMessage)
                .filteredOn(message ->
                        !message.matches("http://([^/]*@)?localhost:\\d+/api/.* - Failed to load resource.*"))
                .as("errors in the browser's console")
                .isEmpty();
    }
}
