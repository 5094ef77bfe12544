package io.tarry.it.console;

import io.tarry.it.harness.Browser;
import io.tarry.it.harness.Http;
import io.tarry.it.harness.Ports;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestCluster;
import org.junit.jupiter.api.Test;

/** A broker or a cluster that is unwell must look it, and must look well again afterwards. */
class HealthViewIT {
    @Test
    void frozenOrPausedBrokerGetsABannerThatGoesWhenItRecovers() {
        var http = new Http(Ports.reserve());
        try (Tarry tarry =
                        new Tarry().withOptions("--http-port", "" + http.port()).start();
                var browser = new Browser(http.port())) {
            browser.open("health")
                    .sees("healthy", "The relay is off.", "Free space")
                    .seesColumn("Nodes", 2, "leader");

            tarry.process().signal("STOP");
            browser.seesIn("#banner .error", "did not answer", "stale")
                    .seesNo("healthy")
                    .screenshot("frozen");
            tarry.process().signal("CONT");
            browser.sees("healthy").seesNo("stale", "Error:");

            browser.click("Pause delivery…")
                    .click("Pause")
                    .seesIn("#banner .warning", "Delivery is paused for the whole broker.");
            browser.click("Resume delivery…").click("Resume").sees("healthy");
            http.send("{'topic': 'orders', 'delay': '1ms'}");
            browser.sees("Appended:", "Median:").seesNo("99%: none");
        }
    }

    @Test
    void followerDoesEverythingAndSaysWhenThereIsNoLeader() {
        try (var cluster = new TestCluster().start()) {
            TestCluster.TestNode follower = cluster.follower();
            try (var browser = new Browser(follower.http().port())) {
                browser.open("send?topic=orders")
                        .type("delay", "1h")
                        .type("id", "17")
                        .type("value", "close")
                        .sees("in 1 h")
                        .click("Send record")
                        .click("Show it");
                browser.sees("node " + follower.id())
                        .click("Deliver now…")
                        .click("Deliver it")
                        .seesColumn("History", 2, "scheduled", "delivered");
                browser.click("partition 0, offset 0")
                        .sees("close")
                        .click("Groups")
                        .sees("No group that you may see");

                cluster.leader().tarry().process().close();
                browser.click("Health")
                        .seesIn("#banner", "is stopped or cannot be reached")
                        .sees("unreachable");
                cluster.allBut(follower).forEach(node -> node.tarry().process().close());
                browser.seesIn("#banner .error", "no leader").screenshot("no-leader");
            }
        }
    }
}
