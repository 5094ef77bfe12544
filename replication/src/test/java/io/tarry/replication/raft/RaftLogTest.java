package io.tarry.replication.raft;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.alipay.sofa.jraft.entity.LogEntry;
import com.alipay.sofa.jraft.entity.LogId;
import io.tarry.replication.net.Voter;
import io.tarry.store.log.AppendMode;
import io.tarry.store.log.format.LogMark;
import io.tarry.store.testing.TestReplica;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
class RaftLogTest {
    private static final List<Voter> MEMBERS = List.of(new Voter(1, "::1", 1), new Voter(2, "b", 2));

    @TempDir
    Path folder;

    private final ConfigurationHistory configurations = new ConfigurationHistory();
    private final List<Exception> failures = new ArrayList<>();

    private static LogEntry opening(long index, long term) {
        return new RaftConfiguration(index, term, MEMBERS, List.of()).toEntry();
    }

    @Test
    void commitThatOvertakesTheCutOfADivergentTailWaitsForIt() throws IOException {
        try (var node = new TestReplica(folder, AppendMode.WRITE, configurations)) {
            var log = new RaftLog(node.replica, configurations, failures::add);
            log.appendEntries(List.of(opening(1, 1), opening(2, 2), opening(3, 2)));

            log.advanceCommit(new LogId(2, 3));
            node.settle();
            assertThat(node.replica.committed()).isEqualTo(LogMark.START);

            assertThat(log.truncateSuffix(1)).isTrue();
            log.appendEntries(List.of(opening(2, 3)));
            await().until(() -> node.replica.committed().frameIndex() == 2);
            assertThat(node.replica.committed().term()).isEqualTo(3);
            assertThat(configurations.committed()).isEqualTo(MEMBERS);
            assertThat(failures).isEmpty();
        }
    }

    @Test
    void followerWhoseDiskIsBehindTheCommitAppliesWhatItHasOfThatTerm() throws IOException {
        try (var node = new TestReplica(folder, AppendMode.WRITE, configurations)) {
            var log = new RaftLog(node.replica, configurations, failures::add);
            log.advanceCommit(new LogId(100, 1));

            log.appendEntries(List.of(opening(1, 1), opening(2, 1)));

            await().until(() -> node.replica.committed().frameIndex() == 2);
        }
    }

    @Test
    void logThatHasLedTakesNothingOfALaterTerm() throws IOException {
        try (var node = new TestReplica(folder, AppendMode.WRITE, configurations)) {
            var log = new RaftLog(node.replica, configurations, failures::add);
            log.appendEntries(List.of(opening(1, 1)));
            assertThat(log.takeOver(2)).isFalse();
            assertThat(log.takeOver(1)).isTrue();

            assertThat(log.appendEntries(List.of(opening(2, 2)))).isZero();
            assertThat(log.truncateSuffix(0)).isFalse();
            assertThat(log.getLastLogIndex()).isEqualTo(1);
        }
    }
}
