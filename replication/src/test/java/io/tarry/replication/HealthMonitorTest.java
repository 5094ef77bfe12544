package io.tarry.replication;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.replication.HealthMonitor.Vitals;
import io.tarry.replication.net.NodeHealth;
import io.tarry.replication.net.NodeReport;
import io.tarry.replication.net.Voter;
import io.tarry.store.log.format.LogMark;
import io.tarry.store.replica.ReplicaFolder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The node under test is node 1 of three. An election time-out is ten polls. */
class HealthMonitorTest implements HealthMonitor.Node {
    private static final long LOG_BYTES = 1000;

    private final HealthMonitor monitor = new HealthMonitor(this, 1000);
    private final Map<Voter, NodeReport> others = new HashMap<>();
    private final List<String> actions = new ArrayList<>();
    private Vitals vitals;

    @ParameterizedTest
    @CsvSource(textBlock = """
            DISK_STALLED, OK,       OK,           abandon
            DISK_STALLED, OK,       DISK_STALLED,
            DISK_STALLED, OK,       ,
            DISK_LOW,     OK,       OK,           hand over to 3
            DISK_LOW,     DISK_LOW, DISK_LOW,
            DISK_LOW,     OK,       DISK_LOW,
            DAMAGED,      OK,       ,             hand over to 2
            DAMAGED,      DAMAGED,  DAMAGED,
            OK,           OK,       OK,
            """)
    void leaderStepsAsideOnlyIfTheOthersCanDoBetter(
            NodeHealth own, NodeHealth second, NodeHealth third, String action) {
        other(2, second, false);
        other(3, third, false);

        poll(30, own, true, 0);

        assertThat(actions.stream().findFirst().orElse(null)).isEqualTo(action);
        assertThat(monitor.health()).isEqualTo(own);
    }

    @Test
    void leaderWaitsForThreeTimeOutsSoThatDisksWhichFillTogetherAreSeenToBeFull() {
        other(2, NodeHealth.OK, false);
        other(3, NodeHealth.OK, false);

        poll(29, NodeHealth.DISK_LOW, true, 0);

        assertThat(actions).isEmpty();
    }

    @Test
    void nodeDoesNotOfferToLeadForTenTimeOutsAfterAShortStall() {
        vitals = new Vitals(false, 10, false, false, false, 0);
        monitor.work();
        assertThat(monitor.health()).isEqualTo(NodeHealth.OK);

        poll(99, NodeHealth.OK, false, 0);
        assertThat(monitor.canLead()).isFalse();
        poll(1, NodeHealth.OK, false, 0);
        assertThat(monitor.canLead()).isTrue();
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            DISK_FULL, OK,      OK,        2000, true
            DISK_FULL, OK,      OK,        1100, false
            DISK_FULL, OK,      ,          2000, false
            DISK_FULL, OK,      DISK_FULL, 2000, false
            DAMAGED,   OK,      OK,        2000, true
            DAMAGED,   DAMAGED, OK,        2000, false
            DISK_LOW,  OK,      OK,        2000, false
            """)
    void followerReplacesItsLogOnlyIfTheCopyFitsAndTheOthersCanDoWithoutIt(
            NodeHealth own, NodeHealth leader, NodeHealth third, long room, boolean replaces) {
        other(2, leader, true);
        other(3, third, false);

        poll(30, own, false, room);

        assertThat(actions).isEqualTo(replaces ? List.of("replace") : List.of());
    }

    /** A node with a higher id is further ahead. One with no health is unreachable. */
    private void other(int id, NodeHealth health, boolean leading) {
        var voter = new Voter(id, "host", id);
        if (health != null) {
            others.put(
                    voter,
                    new NodeReport(
                            ReplicaFolder.Content.MEMBER,
                            leading,
                            new LogMark(id, id, 1),
                            List.of(voter),
                            "",
                            Map.of(),
                            2,
                            health,
                            health == NodeHealth.OK,
                            LOG_BYTES,
                            2));
        }
    }

    private void poll(int times, NodeHealth own, boolean leading, long room) {
        for (int i = 1; i <= times; i++) {
            vitals = new Vitals(
                    leading,
                    own == NodeHealth.DISK_STALLED ? i : 0,
                    own == NodeHealth.DISK_LOW,
                    own == NodeHealth.DISK_FULL,
                    own == NodeHealth.DAMAGED,
                    room);
            monitor.work();
        }
    }

    @Override
    public Vitals vitals() {
        return vitals;
    }

    @Override
    public Map<Voter, NodeReport> otherMembers() {
        return others;
    }

    @Override
    public int memberCount() {
        return 3;
    }

    @Override
    public void handOver(Voter successor) {
        actions.add("hand over to " + successor.id());
    }

    @Override
    public void abandonLead() {
        actions.add("abandon");
    }

    @Override
    public void replaceLog() {
        actions.add("replace");
    }
}
