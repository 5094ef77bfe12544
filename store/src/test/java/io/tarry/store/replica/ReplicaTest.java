package io.tarry.store.replica;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.store.env.Disk;
import io.tarry.store.env.DiskFile;
import io.tarry.store.env.LocalDisk;
import io.tarry.store.file.MappingLease;
import io.tarry.store.log.AppendMode;
import io.tarry.store.log.format.PlacedFrame;
import io.tarry.store.testing.Notes;
import io.tarry.store.testing.TestReplica;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
class ReplicaTest {
    private static final String LARGE = "x".repeat(20_000);

    @TempDir
    Path root;

    private TestReplica open(String name) throws IOException {
        return new TestReplica(root.resolve(name), AppendMode.WRITE);
    }

    @Test
    void leaderAnswersAndAppliesOnlyWhatAMajorityHas() throws IOException {
        try (TestReplica leader = open("leader").lead(1)) {
            CompletableFuture<Void> first = leader.append("first");
            CompletableFuture<Void> second = leader.append("second");
            leader.settle();
            assertThat(first).isNotDone();

            leader.commitThrough(2);

            first.join();
            assertThat(second).isNotDone();
            assertThat(leader.notes.texts()).containsExactly("term 1", "first");
        }
    }

    @Test
    void followerAndDeposedLeaderRefuseCommands() throws IOException {
        try (TestReplica follower = open("follower");
                TestReplica leader = open("leader").lead(1)) {
            leader.replica.resign().join();

            for (TestReplica each : List.of(follower, leader)) {
                assertThatThrownBy(Notes.write(each.store, "refused")::join).hasMessageContaining("does not lead");
            }
        }
    }

    @ParameterizedTest
    @EnumSource(AppendMode.class)
    void divergentTailIsCutAcrossSegmentsAndLeavesNoTrace(AppendMode mode) throws IOException {
        try (TestReplica next = new TestReplica(root.resolve("next"), mode)) {
            try (TestReplica deposed = new TestReplica(root.resolve("deposed"), mode).lead(1)) {
                var unused = deposed.append("agreed");
                next.copyFrom(deposed);
                for (int i = 0; i < 8; i++) {
                    unused = deposed.append("lost " + LARGE);
                }
            }
            next.lead(2);
            var unused = next.append("after");
            var unusedSeal = next.store.seal();
            next.settle();
            unused = next.append(LARGE);

            try (TestReplica deposed = new TestReplica(root.resolve("deposed"), mode)) {
                assertThat(deposed.notes.texts()).containsExactly("term 1");
                assertThat(deposed.replica.end().frameIndex()).isEqualTo(10);
                deposed.replica.cutAfter(2);
                deposed.copyFrom(next);
                deposed.commitAll();
                assertThat(deposed.replica.end()).isEqualTo(next.replica.end());
            }
            try (TestReplica again = new TestReplica(root.resolve("deposed"), mode)) {
                assertThat(again.notes.texts()).containsExactly("term 1", "agreed", "term 2", "after", LARGE);
            }
        }
        for (String segment : List.of("00000000000000000000", "00000000000000065536")) {
            assertThat(root.resolve("deposed/commitlog/" + segment))
                    .hasSameBinaryContentAs(root.resolve("next/commitlog/" + segment));
        }
    }

    @Test
    void frameThatDoesNotFollowOnAndACutOfWhatHasCommittedAreRefused() throws IOException {
        try (TestReplica leader = open("leader").lead(1);
                TestReplica follower = open("follower");
                var lease = new MappingLease()) {
            var unused = leader.append("second");
            PlacedFrame second = leader.replica.cursor().frame(2, lease);
            assertThatThrownBy(() -> follower.replica.append(second)).hasMessageContaining("does not follow on");

            follower.copyFrom(leader);
            follower.commitAll();
            assertThatThrownBy(() -> follower.replica.cutAfter(1)).hasMessageContaining("has committed");
        }
    }

    @Test
    void installOfALogCopyThatStopsAtAnyStepLeavesTheOldLogOrTheNew() throws IOException {
        var outcomes = new HashSet<List<String>>();
        try (TestReplica leader = open("leader").lead(2)) {
            for (int i = 0; i < 5; i++) {
                var unused = leader.append(LARGE);
            }
            leader.commitAll();
            var unused = leader.append("not committed");
            boolean finished = false;
            for (int steps = 0; !finished; steps++) {
                String name = "follower-" + steps;
                open(name).lead(1).close();
                try (LogCopy copy = leader.store.copyLog().join()) {
                    finished = install(copy, root.resolve(name), steps);
                }
                ReplicaFolder.open(new LocalDisk(), root.resolve(name)).close();
                ReplicaFolder.dropCopy(new LocalDisk(), root.resolve(name));
                try (TestReplica follower = open(name)) {
                    outcomes.add(List.copyOf(follower.notes.texts()));
                }
                assertThat(root.resolve(name + "/incoming")).doesNotExist();
            }
            assertThat(outcomes).containsExactlyInAnyOrder(List.of("term 1"), List.copyOf(leader.notes.texts()));
        }
    }

    /**
     * Installs the copy, but interrupts it after {@code steps} renames and deletions. Returns whether the install
     * finished.
     */
    private static boolean install(LogCopy copy, Path path, int steps) throws IOException {
        var stepsLeft = new AtomicInteger(Integer.MAX_VALUE);
        var real = new LocalDisk();
        var failing = (Disk) java.lang.reflect.Proxy.newProxyInstance(
                Disk.class.getClassLoader(), new Class<?>[] {Disk.class}, (proxy, method, arguments) -> {
                    if (List.of("rename", "delete", "replace").contains(method.getName())
                            && stepsLeft.getAndDecrement() == 0) {
                        throw new IOException("stopped");
                    }
                    return method.invoke(real, arguments);
                });
        try (ReplicaFolder folder = ReplicaFolder.open(failing, path)) {
            for (LogCopy.Part part : copy.parts()) {
                try (DiskFile file = folder.receive(part.name())) {
                    file.write(part.content().get().duplicate(), 0);
                    file.resize(part.fileBytes());
                }
            }
            stepsLeft.set(steps);
            folder.install();
            return true;
        } catch (IOException e) {
            assertThat(e).hasMessage("stopped");
            return false;
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"../outside", "commitlog/../../outside", "/outside", "config/vote", "commitlog/", "lock"})
    void logCopyCannotContainAnArbitraryFileName(String name) throws IOException {
        try (ReplicaFolder folder = ReplicaFolder.open(new LocalDisk(), root)) {
            assertThatThrownBy(() -> folder.receive(name)).hasMessageContaining("no file of that name");
        }
    }
}
