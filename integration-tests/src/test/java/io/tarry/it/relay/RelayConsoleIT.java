package io.tarry.it.relay;

import io.tarry.it.harness.Browser;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The console's view of the relay. */
class RelayConsoleIT {
    @AutoClose
    private final RelayFixture relay = new RelayFixture();

    @Test
    void missingTargetGetsABannerWithItsLagAndErrorUntilItIsCreated() {
        try (var browser = new Browser(relay.http.port())) {
            relay.start();
            String target = relay.targetName("orders");
            relay.send(relay.toInbox(target, "17", "close"));
            relay.awaitReport("\"failing\":true");

            browser.open("health").seesIn("#banner", "The relay is failing for " + target);
            browser.seesIn("section[aria-label=Relay]", "Target " + target + " failing 1")
                    .run("scrollTo(0, 9999)");
            browser.screenshot("relay");

            relay.newTarget("orders", 1);
            browser.sees("healthy", "Forwarded 1");
        }
    }
}
