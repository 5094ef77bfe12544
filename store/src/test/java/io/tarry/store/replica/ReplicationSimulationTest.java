package io.tarry.store.replica;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.store.codec.Encoder;
import io.tarry.store.env.IoTask;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappedFile;
import io.tarry.store.file.MappingLease;
import io.tarry.store.log.FrameCursor;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.LogMark;
import io.tarry.store.log.format.PlacedFrame;
import io.tarry.store.repair.FrameSource;
import io.tarry.store.repair.SegmentCheck;
import io.tarry.store.testing.Crash;
import io.tarry.store.testing.Notes;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/**
 * Three stores follow, cut, copy and repair their logs in a seeded order, through kills, power cuts and flipped bits. The
 * test stands in for the Raft engine, and keeps its rules for elections and commits. {@code -Dsimulation.seeds=N} runs more
 * seeds, starting at {@code -Dsimulation.seed}.
 */
class ReplicationSimulationTest {
    private static final int ACTIONS = 200;

    @Test
    void nodesApplyTheSameNotesAndLoseNoneThatWasAcknowledged() throws IOException {
        long firstSeed = Long.getLong("simulation.seed", 1);
        long seeds = Long.getLong("simulation.seeds", 200);
        var events = new TreeMap<String, Long>();
        for (long seed = firstSeed; seed < firstSeed + seeds; seed++) {
            try {
                new Cluster(seed, events).run();
            } catch (AssertionError | IOException | RuntimeException e) {
                throw new AssertionError("Seed " + seed + " failed", e);
            }
        }
        if (seeds >= 100) {
            assertThat(events).containsKeys("acknowledged", "cut", "copy", "crash", "repair", "unreadable");
        }
    }

    private static final class Cluster {
        private final SplittableRandom random;
        private final Map<String, Long> events;
        private final List<SimulatedNode> nodes = new ArrayList<>();

        /** The longest list of notes that any node has applied. */
        private final List<String> applied = new ArrayList<>();

        private final List<String> acknowledged = new ArrayList<>();

        /** The last frame that each node is known to have flushed, in the current term. */
        private final Map<SimulatedNode, Long> matched = new HashMap<>();

        /** Only this node's log is ever damaged or replaced, so that an intact copy of everything exists. */
        private final SimulatedNode unreliable;

        /** Where the leader's log ended when each term began. */
        private final Map<Long, LogMark> beforeTerm = new HashMap<>();

        private SimulatedNode leader;
        private long term;
        private long openingIndex;
        private long commitIndex;

        Cluster(long seed, Map<String, Long> events) throws IOException {
            this.random = new SplittableRandom(seed);
            this.events = events;
            for (int i = 1; i <= 3; i++) {
                int id = i;
                nodes.add(new SimulatedNode(
                        id,
                        random.nextLong(),
                        () -> nodes.stream()
                                .filter(each -> each.id != id)
                                .<FrameSource>map(each -> each)
                                .toList()));
                nodes.get(i - 1).start();
            }
            unreliable = nodes.get(random.nextInt(3));
        }

        void run() throws IOException {
            for (int action = 0; action < ACTIONS; action++) {
                act(nodes.get(random.nextInt(3)));
                nodes.stream().filter(SimulatedNode::isUp).forEach(this::checkNotes);
            }
            heal();
        }

        private void act(SimulatedNode node) throws IOException {
            int choice = random.nextInt(100);
            if (!node.isUp()) {
                restart(node);
            } else if (leader == null || choice < 3) {
                elect(node);
            } else if (choice < 33) {
                write();
            } else if (choice < 68) {
                mayCrash(node, () -> replicate(node, 1 + random.nextInt(6)));
            } else if (choice < 83) {
                node.machine.runFor(Duration.ofMillis(random.nextInt(3000)));
            } else if (choice < 88) {
                var unused = node.store.checkpoint();
            } else if (choice < 93) {
                kill(node);
            } else if (choice < 95) {
                copyTo(unreliable);
            } else {
                flipBit();
            }
        }

        private void count(String event) {
            events.merge(event, 1L, Long::sum);
        }

        private void restart(SimulatedNode node) throws IOException {
            node.start();
            if (node.needsCopy) {
                count("unreadable");
                copyTo(node);
            }
        }

        private void kill(SimulatedNode node) {
            // After a power cut, damage in the last frames cannot be told from a torn write. So only one of the two is
            // injected.
            node.kill(random.nextBoolean() && !node.equals(unreliable));
            if (node.equals(leader)) {
                leader = null;
            }
        }

        private void mayCrash(SimulatedNode node, IoTask work) throws IOException {
            if (!node.equals(leader) && random.nextInt(8) == 0) {
                node.machine.disk().crashAfter(random.nextInt(20));
            }
            try {
                work.run();
                node.machine.disk().cancelCrash();
            } catch (Crash crash) {
                count("crash");
                kill(node);
            }
        }

        private void elect(SimulatedNode candidate) throws IOException {
            if (leader != null) {
                leader.stop();
                leader = null;
            }
            Comparator<LogMark> upToDate =
                    Comparator.comparingLong(LogMark::term).thenComparingLong(LogMark::frameIndex);
            if (!candidate.isUp()
                    || nodes.stream()
                                    .filter(each -> each.isUp()
                                            && upToDate.compare(candidate.replica.end(), each.replica.end()) >= 0)
                                    .count()
                            < 2) {
                return;
            }
            leader = candidate;
            beforeTerm.put(term + 1, candidate.replica.end());
            candidate.replica.append(
                    ++term,
                    EntryKind.BROKER_SETTINGS,
                    new Encoder().putString("term " + term).toBuffer());
            openingIndex = candidate.replica.end().frameIndex();
            matched.clear();
        }

        private void write() {
            if (leader.store.isLeading()) {
                String note = random.nextLong() + "x".repeat(random.nextInt(1500));
                var unused = Notes.write(leader.store, note).thenRun(() -> {
                    count("acknowledged");
                    acknowledged.add(note);
                });
            }
            leader.machine.runner().settle();
        }

        /** Sends some frames to a node, which first cuts off any that the leader does not have. */
        private void replicate(SimulatedNode node, int maxFrames) throws IOException {
            try (var lease = new MappingLease()) {
                if (!node.equals(leader)) {
                    long common = node.replica.end().frameIndex();
                    while (common > node.replica.committed().frameIndex()
                            && termAt(node, common) != termAt(leader, common)) {
                        common--;
                    }
                    if (common < node.replica.end().frameIndex()) {
                        count("cut");
                        node.replica.cutAfter(common);
                    }
                    FrameCursor cursor = leader.replica.cursor();
                    for (int sent = 0;
                            sent < maxFrames
                                    && node.replica.end().frameIndex()
                                            < leader.replica.end().frameIndex();
                            sent++) {
                        PlacedFrame frame = cursor.frame(node.replica.end().frameIndex() + 1, lease);
                        node.replica.append(frame);
                    }
                }
            } catch (DamagedFileException reportedToTheScrubber) {
                count("damage while sending");
                if (termAt(node, node.replica.end().frameIndex())
                        != termAt(leader, node.replica.end().frameIndex())) {
                    return;
                }
            }
            node.replica.flush();
            matched.put(node, node.replica.end().frameIndex());
            commit();
            node.replica.commitThrough(Math.min(commitIndex, node.replica.end().frameIndex()));
        }

        private void commit() {
            long majority = matched.values().stream()
                    .sorted(Comparator.reverseOrder())
                    .skip(1)
                    .findFirst()
                    .orElse(0L);
            if (majority >= openingIndex && majority > commitIndex) {
                if (commitIndex < openingIndex) {
                    leader.replica.lead(term, openingIndex);
                }
                commitIndex = majority;
                leader.replica.commitThrough(commitIndex);
                leader.machine.runner().settle();
            }
        }

        /** Returns the term of a frame in a node's log, or -1 if the log ends before it. It does not read the log. */
        private long termAt(SimulatedNode node, long index) {
            LogMark end = node.replica.end();
            if (index > end.frameIndex()) {
                return -1;
            }
            while (end.term() > 0 && beforeTerm.get(end.term()).frameIndex() >= index) {
                end = beforeTerm.get(end.term());
            }
            return end.term();
        }

        /** Replaces a follower's log, once the other two have committed everything without it. */
        private void copyTo(SimulatedNode node) throws IOException {
            if (leader == null || node.equals(leader)) {
                return;
            }
            matched.remove(node);
            for (SimulatedNode other : nodes) {
                if (!other.equals(node) && other.isUp()) {
                    replicate(other, Integer.MAX_VALUE);
                }
            }
            long end = leader.replica.end().frameIndex();
            if (matched.values().stream().filter(index -> index == end).count() < 2) {
                return;
            }
            CompletableFuture<LogCopy> taken = leader.store.copyLog();
            try (LogCopy copy = leader.machine.await(taken)) {
                if (node.isUp()) {
                    node.stop();
                }
                mayCrash(node, () -> {
                    try {
                        node.install(copy, random.nextBoolean());
                        count("copy");
                    } catch (DamagedFileException ofTheLeader) {
                        assertThat(leader).isEqualTo(unreliable);
                    }
                });
            }
        }

        /** Flips a bit of a committed frame, wherever in the frame that may be. */
        private void flipBit() throws IOException {
            long committed = unreliable.isUp() ? unreliable.replica.committed().frameIndex() : 0;
            if (committed == 0) {
                return;
            }
            try (var lease = new MappingLease()) {
                PlacedFrame frame = unreliable.replica.cursor().frame(1 + random.nextLong(committed), lease);
                if (frame != null) {
                    unreliable.replica.flush();
                    MappedFile file = unreliable.store.log().files().fileAt(frame.position());
                    int within =
                            random.nextInt(random.nextBoolean() ? frame.bytes().limit() : 32);
                    unreliable
                            .machine
                            .disk()
                            .flipBit(file.path(), file.indexOf(frame.position()) + within, random.nextInt(8));
                }
            } catch (DamagedFileException alreadyDamaged) {
                count("damaged twice");
            }
        }

        private void checkNotes(SimulatedNode node) {
            List<String> notes = List.copyOf(node.notes.texts());
            int shared = Math.min(notes.size(), applied.size());
            assertThat(notes.subList(0, shared).equals(applied.subList(0, shared)))
                    .as("node %d agrees with the others", node.id)
                    .isTrue();
            applied.addAll(notes.subList(shared, notes.size()));
            assertThat(node.store.failure().toCompletableFuture()).isNotDone();
        }

        /** With no more faults, every node must end up with every note and an intact log. */
        private void heal() throws IOException {
            for (int round = 0; round < 30 && (round < 3 || !isWhole()); round++) {
                for (SimulatedNode node : nodes) {
                    if (!node.isUp()) {
                        restart(node);
                    } else if (leader == null) {
                        elect(node);
                    } else {
                        replicate(node, Integer.MAX_VALUE);
                        node.machine.runFor(Duration.ofSeconds(5));
                        checkNotes(node);
                    }
                }
            }
            assertThat(isWhole())
                    .as("all of %s have caught up with %s, and are intact", nodes, leader)
                    .isTrue();
            assertThat(applied).containsSubsequence(acknowledged.isEmpty() ? applied : acknowledged);
            if (unreliable.scrub.repairedFrames() > 0) {
                count("repair");
            }
        }

        private boolean isWhole() {
            return leader != null
                    && nodes.stream()
                            .allMatch(node -> node.isUp()
                                    && node.replica.committed().equals(leader.replica.end())
                                    && node.notes.texts().equals(applied)
                                    && isIntact(node));
        }

        private static boolean isIntact(SimulatedNode node) {
            try {
                for (var segment : node.store.log().allSegments()) {
                    new SegmentCheck(segment, node.store.committedEnd()).advance(Long.MAX_VALUE);
                }
                return true;
            } catch (DamagedFileException notRepairedYet) {
                return false;
            }
        }
    }
}
