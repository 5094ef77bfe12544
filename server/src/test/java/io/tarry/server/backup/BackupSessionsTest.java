package io.tarry.server.backup;

import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.broker.testing.TestBroker;
import io.tarry.store.codec.Checksum;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.folder.DataFolder;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class BackupSessionsTest {
    @AutoClose
    private final TestBroker broker = TestBroker.started();

    private final BackupSessions sessions = new BackupSessions(broker.broker());

    @BeforeEach
    void fillSeveralSegments() {
        broker.createTopic("garbage");
        fill("garbage", 30);
    }

    @AfterEach
    void closeSessions() {
        sessions.close();
    }

    @Test
    void sessionThatIsUsedLastsAndAnIdleOneEnds() {
        BackupSession session = open();
        keepUsing(session, BackupSessions.MAX_HOLD.multipliedBy(2));

        broker.advance(BackupSessions.MAX_IDLE.plusSeconds(1));
        sessions.check();

        assertEnded(session);
    }

    @Test
    void filesThatCleaningHasDeletedCanBeReadForAWhileAndAreThenGivenUp() throws DamagedFileException {
        BackupSession session = open();
        byte[] before = readFirstSegment(session);
        cleanAway();

        keepUsing(session, BackupSessions.MAX_HOLD.minusMinutes(6));
        assertThat(readFirstSegment(session)).isEqualTo(before);

        assertThatThrownBy(() -> keepUsing(session, ofMinutes(8))).hasMessageContaining("cleaning needed the space");
    }

    @Test
    void fullDiskTakesTheDeletedFilesBackAtOnce() {
        BackupSession session = open();
        cleanAway();
        keepUsing(session, ofMinutes(1));

        // The store first gives up its own reserve, so that is taken too.
        for (int round = 0; round < 3; round++) {
            broker.disk().leaveFree(0);
            broker.runFor(Duration.ofSeconds(15));
        }
        assertThatThrownBy(() -> fill("other", 1)).isInstanceOf(KafkaStorageException.class);
        sessions.check();

        assertEnded(session);
    }

    @Test
    void thirdBackupWaitsUnlessAnotherSeemsAbandoned() {
        BackupSession abandoned = open();
        BackupSession running = open();
        assertThatThrownBy(this::open).hasMessageContaining("2 other backups are running");

        keepUsing(running, ofMinutes(1));
        open();

        assertEnded(abandoned);
        assertThat(sessions.get(running.id())).isSameAs(running);
    }

    @Test
    void earlierCopyIsKeptOnlyIfItHasTheSameBytesAndEndsWithAFrame() throws DamagedFileException {
        BackupSession session = open();
        byte[] content = readFirstSegment(session);
        byte[] diverged = content.clone();
        diverged[content.length / 2]++;

        assertThat(select(session, content)).isEqualTo(content.length);
        assertThat(select(session, diverged)).isZero();
        assertThat(select(session, Arrays.copyOf(content, content.length / 2))).isZero();
    }

    private BackupSession open() {
        return sessions.add(broker.await(broker.broker().copyLog()));
    }

    private void fill(String topic, int records) {
        broker.produceEach(
                topic, Stream.generate(() -> "x".repeat(20_000)).limit(records).toArray(String[]::new));
    }

    private void cleanAway() {
        broker.deleteTopic("garbage");
        broker.createTopic("other");
        fill("other", 10);
    }

    private void keepUsing(BackupSession session, Duration time) {
        for (long minute = 0; minute < time.toMinutes(); minute++) {
            broker.runFor(ofMinutes(1));
            session.select(firstSegment(session), 0, 0);
            sessions.check();
        }
    }

    private void assertEnded(BackupSession session) {
        assertThatThrownBy(() -> sessions.get(session.id())).hasMessageContaining("has ended");
    }

    private static String firstSegment(BackupSession session) {
        return session.parts().stream()
                .map(part -> part.name())
                .filter(name -> name.startsWith(DataFolder.COMMIT_LOG))
                .sorted()
                .findFirst()
                .orElseThrow();
    }

    private static int select(BackupSession session, byte[] kept) {
        return session.select(firstSegment(session), kept.length, Checksum.of(ByteBuffer.wrap(kept), 0, kept.length));
    }

    /** A segment of the test broker fits one piece. */
    private static byte[] readFirstSegment(BackupSession session) throws DamagedFileException {
        session.select(firstSegment(session), 0, 0);
        byte[] answer = session.read(0);
        return Arrays.copyOfRange(answer, Integer.BYTES, answer.length - Integer.BYTES);
    }
}
