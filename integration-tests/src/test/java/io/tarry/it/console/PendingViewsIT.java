package io.tarry.it.console;

import static io.tarry.it.harness.TestTimeout.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Browser;
import io.tarry.it.harness.Clients;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

/** Finding pending records, and changing exactly those that were meant. */
class PendingViewsIT {
    private static final int ID = 4;
    private static final int VALUE = 7;
    private static final long HOUR_MS = 3_600_000;

    @AutoClose
    private final ConsoleFixture console = new ConsoleFixture();

    private final Browser browser = console.browser;

    @Test
    void rowsStayUnderThePointerAndMoveOnOnceItLeaves() {
        console.send("'delay': '2h', 'id': 'meant'");
        console.open("pending?topic=%s").pointAt("tbody a");

        console.send("'delay': '1h', 'id': 'neighbour'");

        browser.sees("Held since", "2 records in").seesColumn("Records", ID, "meant");
        browser.actions().click().perform();
        browser.sees("Id meant").pointAway().back().seesColumn("Records", ID, "neighbour", "meant");
    }

    @Test
    void refreshKeepsTheSelectionTheFocusTheTypingAndTheScroll() {
        console.send("'delay': '2h', 'id': 'a', 'value': '" + "line\\n".repeat(300) + "'");
        console.open("record?topic=%s&id=a").sees("1,500 bytes", "scheduled");
        String state =
                "return [String(getSelection()), document.activeElement.tagName, document.activeElement.scrollTop, scrollY].join()";
        browser.run("const pre = document.querySelector('pre'); pre.focus(); pre.scrollTop = 500; scrollTo(0, 90);"
                + "getSelection().selectAllChildren(document.querySelector('h1 code'))");

        console.http.json("POST", "/api/delayed/move?id=a&by=1h&topic=" + console.topic.name());

        assertThat(browser.sees("moved", "in 3 h").run(state)).isEqualTo("a,PRE,500,90");
        console.open("pending?topic=%s").sees("1 record in").type("tag", "half-typ");
        console.send("'delay': '1h'");
        assertThat(browser.sees("2 records in").run("return document.activeElement.value"))
                .isEqualTo("half-typ");
    }

    @Test
    void cancelAsksFirstAndADoubleClickDoesItOnce() {
        console.send("'delay': '1h', 'id': 'a', 'value': 'first'", "'delay': '2h', 'id': 'b', 'value': 'second'");
        console.open("pending?topic=%s").openRow("first").doubleClick("Cancel…");

        browser.seesIn("dialog", "Cancel this record?", "first")
                .screenshot("cancel-dialog")
                .click("Go back");
        assertThat(console.pendingValues()).containsExactly("first", "second");

        browser.click("Cancel…").doubleClick("Cancel it").seesIn(".notice.success", "Cancelled 1 record.");
        browser.sees("No such record is pending")
                .seesColumn("History", 2, "scheduled", "cancelled")
                .seesNo("Nothing was changed");
        assertThat(console.pendingValues()).containsExactly("second");
    }

    @Test
    void recordThatReplacedTheOneInTheDialogIsLeftAlone() {
        console.send("'delay': '1h', 'id': 'a', 'value': 'seen'");
        console.open("record?topic=%s&id=a").click("Cancel…").seesIn("dialog", "seen");

        console.send("'delay': '1h', 'id': 'a', 'value': 'unseen'");
        browser.click("Cancel it");

        browser.seesIn(".notice.warning", "Nothing was changed");
        assertThat(console.pendingValues()).containsExactly("unseen");
    }

    @Test
    void recordIsFoundByIdMovedAndDeliveredAndItsHistoryLeadsToIt() {
        console.send("'due': '2033-01-05T09:00:00Z', 'id': {'hex': '00ff'}, 'partition': 1, 'value': 'moving'");
        console.open("pending?topic=%s")
                .type("id", "0x00 ff")
                .choose("encoding", "Hex")
                .click("Search");
        browser.sees("Jan 5, 2033, 2:30:00 PM", "2033-01-05 09:00:00.000 UTC");

        browser.click("Move…").type("by", "30").click("Move it").seesIn("dialog .error", "Give the unit");
        browser.type("by", "-30m").click("Move it").sees("Moved 1 record.", "2033-01-05 08:30:00.000 UTC");
        browser.click("Deliver now…").click("Deliver it").seesColumn("History", 2, "scheduled", "moved", "delivered");

        browser.click("partition 1, offset 0").sees("Partition 1, offset 0", "moving", "Was due");
    }

    @Test
    void seriesShowsItsNextTimesAndEndsWhenItIsCancelled() {
        console.send(
                "'cron': '0 9 * * MON-FRI', 'zone': 'Europe/Berlin', 'due': '2033-03-24T12:00:00Z', 'id': 'digest', 'tags': ['user-7']");

        console.open("record?topic=%s&id=digest").sees("0 9 * * MON-FRI (Europe/Berlin)", "user-7");

        // The clocks change on the Sunday between the first two.
        browser.seesIn(
                ".times", "2033-03-25 08:00:00.000 UTC", "2033-03-28 07:00:00.000 UTC", "2033-03-31 07:00:00.000 UTC");
        browser.click("Cancel…")
                .sees("A series ends for good.")
                .click("Cancel it")
                .sees("No such record is pending");
        assertThat(console.pending()).isEmpty();
    }

    @Test
    void bulkActionsShowTheirCountFirstAndKeepToTheTagAndTheTimes() {
        console.send(
                "'delay': '1h', 'tags': 'sale', 'value': 'a'",
                "'delay': '3h', 'tags': 'sale', 'value': 'b'",
                "'delay': '4h', 'tags': 'sale', 'value': 'c'",
                "'delay': '5h', 'value': 'untagged'");
        console.open("pending?topic=%s")
                .type("tag", "sale")
                .setTime("from", System.currentTimeMillis() + 2 * HOUR_MS)
                .click("Search");
        browser.seesColumn("Records", VALUE, "b", "c");

        browser.click("Move all…")
                .sees("2 pending records")
                .type("by", "6h")
                .click("Move 2 records")
                .sees("Moved 2 records.");
        assertThat(console.pendingValues()).containsExactly("a", "untagged", "b", "c");
        browser.click("Cancel all…")
                .click("Cancel 2 records")
                .sees("Cancelled 2 records.", "No pending record matches.");
        assertThat(console.pendingValues()).containsExactly("a", "untagged");

        console.open("pending?topic=%s").seesColumn("Records", VALUE, "a", "untagged");
        browser.click("Deliver all…").click("Deliver 2 records").sees("Nothing is pending in this topic.");
        assertThat(Clients.values(console.clients.readAll(console.topic))).containsExactlyInAnyOrder("a", "untagged");
    }

    @Test
    void pagesSurviveReloadAndBack() {
        console.send(IntStream.range(0, 27)
                .mapToObj(n -> "'delay': '%dh', 'value': 'v%d'".formatted(n + 1, n))
                .toArray(String[]::new));

        console.open("pending?topic=%s").sees("v24").click("Next").seesColumn("Records", VALUE, "v25", "v26");

        browser.reload()
                .seesColumn("Records", VALUE, "v25", "v26")
                .back()
                .sees("v0", "v24")
                .seesNo("v25");
    }

    @Test
    void recordIsCancelledWithTheKeyboardAlone() {
        console.send("'delay': '1h', 'id': 'a'");
        console.open("pending?topic=%s").reload().sees("1 record in");

        tabTo("id").press("a", Keys.ENTER).sees("Id a", "Cancel…");
        tabTo("Cancel…")
                .press(Keys.ENTER)
                .sees("Cancel this record?")
                .press(Keys.ESCAPE)
                .seesNo("Cancel this record?");
        browser.press(Keys.ENTER).sees("Cancel this record?");
        assertThat(focused()).as("the harmless button has the focus").isEqualTo("Go back");
        tabTo("Cancel it").press(Keys.ENTER).sees("Cancelled 1 record.");

        assertThat(console.pending()).isEmpty();
    }

    private Browser tabTo(String name) {
        await("the focus to reach " + name).until(() -> {
            browser.press(Keys.TAB);
            return focused().equals(name);
        });
        return browser;
    }

    private Object focused() {
        return browser.run("return document.activeElement.name || document.activeElement.innerText");
    }

    @Test
    void distantRecordsDoNotSqueezeTheTimelineAndABarListsItsRecords() {
        console.send(
                "'delay': '15m', 'value': 'a'",
                "'delay': '30m', 'value': 'b'",
                "'delay': '30m', 'value': 'c'",
                "'delay': '45m'",
                "'delay': '365d', 'value': 'far'",
                "'delay': '366d', 'value': 'further'");

        console.open("timeline?topic=%s").seesIn("[aria-current=true]", "Hour").sees("4 records from", "2 later");

        assertThat(browser.texts(".bar")).hasSize(3);
        assertThat(browser.texts(".y-axis span")).containsExactly("0", "1", "2", "3", "4");
        assertThat(browser.texts(".x-axis span")).isNotEmpty().allMatch(tick -> tick.matches("\\d+:\\d0 [AP]M"));
        browser.clickOn(".bar[title^='2 records']").seesColumn("Records", VALUE, "b", "c");
        browser.back().click("2 later").seesColumn("Records", VALUE, "far", "further");
        browser.back().click("Year").sees("6 records from").click("10 minutes").sees("0 records from", "6 later");
        browser.click("Later").sees("1 record from", "5 later").reload().sees("1 record from");
    }
}
