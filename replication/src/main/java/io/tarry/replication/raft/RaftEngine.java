package io.tarry.replication.raft;

import com.alipay.sofa.jraft.JRaftServiceFactory;
import com.alipay.sofa.jraft.NodeManager;
import com.alipay.sofa.jraft.Status;
import com.alipay.sofa.jraft.conf.Configuration;
import com.alipay.sofa.jraft.core.NodeImpl;
import com.alipay.sofa.jraft.core.StateMachineAdapter;
import com.alipay.sofa.jraft.entity.LeaderChangeContext;
import com.alipay.sofa.jraft.entity.LogId;
import com.alipay.sofa.jraft.entity.Task;
import com.alipay.sofa.jraft.entity.codec.DefaultLogEntryCodecFactory;
import com.alipay.sofa.jraft.entity.codec.LogEntryCodecFactory;
import com.alipay.sofa.jraft.error.RaftError;
import com.alipay.sofa.jraft.error.RaftException;
import com.alipay.sofa.jraft.option.NodeOptions;
import com.alipay.sofa.jraft.option.RaftOptions;
import com.alipay.sofa.jraft.storage.LogStorage;
import com.alipay.sofa.jraft.storage.RaftMetaStorage;
import com.alipay.sofa.jraft.storage.SnapshotStorage;
import com.alipay.sofa.jraft.storage.snapshot.SnapshotReader;
import io.tarry.replication.net.Peers;
import io.tarry.replication.net.RpcKind;
import io.tarry.replication.net.RpcSession;
import io.tarry.replication.net.Voter;
import io.tarry.store.command.LeaderState;
import io.tarry.store.env.AgentRunner;
import io.tarry.store.env.Disk;
import io.tarry.store.file.NoRoomException;
import io.tarry.store.folder.StoreStatus;
import io.tarry.store.log.format.LogMark;
import io.tarry.store.replica.Replica;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs one SOFAJRaft node, with a {@link Replica} as its log. Thread-safe. */
public final class RaftEngine implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(RaftEngine.class);
    /** The name of shard 0's group, which released builds expect. The engine keeps all groups of a JVM in one table. */
    private static final String FIRST_GROUP = "tarry";

    /** {@link FrameSender} limits the bytes. */
    private static final int FRAMES_PER_REQUEST = 32;

    private static final int REQUESTS_IN_FLIGHT = 8;

    private static final int QUEUE_ENTRIES = 4096;
    private static final long DISK_TIMEOUT_MS = 15_000;
    private static final long TAKE_OVER_TIMEOUT_MS = 3000;

    private static final Status TOO_SLOW = new Status(RaftError.ETIMEDOUT, "the new member is too slow");

    private final StoreStatus store;
    private final LeaderState leadership;
    private final Owner owner;
    private final FrameAdmission admission;
    private final Replica replica;
    private final ConfigurationHistory configurations;
    private final Peers peers;

    private final AgentRunner.Pool elections;
    private final RaftLog log;
    private final RaftRpcClient rpcClient;
    private final NodeImpl node;
    private final Voter self;

    /** What the engine replicates, as log messages name it. */
    private final String subject;

    /** Set when an append has found the disk full, after which the engine's log accepts nothing more. */
    private volatile boolean ranOutOfRoom;

    /** Guarded by this. */
    private boolean shutDown;

    /** What the engine asks of the node that runs it. The methods are called on any thread, and must not block. */
    public interface Owner {
        /** Returns whether this node should leave elections to healthier ones. */
        boolean abstains();

        /** Closes the store and opens it again, because the node has lost the lead or an append has failed. */
        void reopen();

        /** Stops the node, because it is not safe to go on. */
        void fail(Throwable cause);
    }

    public RaftEngine(
            int shard,
            Voter self,
            StoreStatus store,
            LeaderState leadership,
            Replica replica,
            ConfigurationHistory configurations,
            FrameAdmission admission,
            Peers peers,
            AgentRunner runner,
            Owner owner) {
        this.self = self;
        this.subject = shard == 0 ? "the cluster" : "shard " + shard;
        this.store = store;
        this.leadership = leadership;
        this.replica = replica;
        this.configurations = configurations;
        this.admission = admission;
        this.peers = peers;
        this.owner = owner;
        this.elections = runner.pool("cluster-elections", 1);
        this.log = new RaftLog(replica, configurations, this::logFailed);
        this.rpcClient =
                new RaftRpcClient(peers, replica, configurations, elections, owner::abstains, this::ensureNextCommit);
        this.node = new NodeImpl(shard == 0 ? FIRST_GROUP : FIRST_GROUP + "-" + shard, RaftConfiguration.peerOf(self));
    }

    /**
     * A replicator that has been restarted does not count the frames that its follower already has, so those commit only together with a later one.
     * A leader writes one. A node whose first frame has not committed cannot write yet, so it stands for election again.
     */
    private void ensureNextCommit() {
        if (log.hasLed()) {
            leadership.whenLeading(() -> {
                var unused = replica.commitEmptyFrame();
            });
        } else {
            CompletableFuture.delayedExecutor(TAKE_OVER_TIMEOUT_MS, TimeUnit.MILLISECONDS)
                    .execute(() -> {
                        if (node.isLeader() && !log.hasLed()) {
                            depose();
                        }
                    });
        }
    }

    /** Another program can fill the disk between two checks. That loses nothing, so the node starts over as a follower. */
    private void logFailed(Exception cause) {
        if (cause instanceof NoRoomException) {
            LOG.error("The leader's frames could not be written: {}. Opening the log again.", cause.getMessage());
            ranOutOfRoom = true;
            owner.reopen();
        } else {
            owner.fail(cause);
        }
    }

    /**
     * Loads the state that the engine starts from. If the log holds no configuration yet, this node is founding a new
     * cluster.
     */
    public VoteFile load(Disk disk) throws IOException {
        replica.forEachUncommitted(configurations::add);
        var before = new VoteFile(disk, store.folder(), 0);
        boolean founds = configurations.isEmpty() || before.stage() == VoteFile.Stage.SURVIVOR;
        if (founds) {
            log.bootstrap(self, before.getTerm());
        }
        // After a kill, some frames may only be in the page cache. Raft assumes that every frame in the log is on disk.
        replica.flush();
        var vote = new VoteFile(disk, store.folder(), replica.end().term());
        if (founds) {
            vote.setStage(VoteFile.Stage.JOINING);
        }
        return vote;
    }

    public void start(VoteFile vote, int electionTimeoutMs) throws IOException {
        var options = new RpcFactory.Options(rpcClient);
        options.setServiceFactory(
                new Storages(log, new AppliedIndexSnapshot(replica.committed().frameIndex(), configurations), vote));
        options.setFsm(new Events());
        options.setSnapshotUri("unused");
        options.setSnapshotIntervalSecs(0);
        options.setElectionTimeoutMs(electionTimeoutMs);
        options.setTimerPoolSize(1);
        // A timer of the group's own would wake a thread every millisecond.
        options.setSharedElectionTimer(true);
        options.setSharedVoteTimer(true);
        options.setSharedStepDownTimer(true);
        options.setSharedSnapshotTimer(true);
        options.setRpcProcessorThreadPoolSize(3);
        RaftOptions raft = options.getRaftOptions();
        raft.setMaxElectionDelayMs(electionTimeoutMs / 2);
        raft.setMaxEntriesSize(FRAMES_PER_REQUEST);
        raft.setMaxReplicatorInflightMsgs(REQUESTS_IN_FLIGHT);
        raft.setDisruptorBufferSize(QUEUE_ENTRIES);
        NodeManager.getInstance().addAddress(node.getServerId().getEndpoint());
        if (!node.init(options)) {
            throw new IOException(
                    "The Raft engine did not start. To see why, add -Dtarry.log.level=DEBUG to TARRY_OPTS.");
        }
    }

    /** Returns a session that answers {@link RpcKind#APPEND}, {@link RpcKind#VOTE} and {@link RpcKind#ELECT_NOW}. */
    public RpcSession newSession() {
        return new RaftRequestHandler(node, log, admission, owner::abstains, elections);
    }

    /**
     * Proposes a frame that the writer has appended. The engine numbers its entries itself, so if it refused one, its
     * indexes would never match the log's again. The node therefore gives up the lead on any refusal.
     */
    public void propose(LogMark frame) {
        if (!tryApply(new Task(ByteBuffer.allocate(0), this::deposeUnlessOk, frame.term()))) {
            depose();
        }
    }

    /** The engine fails with a null pointer if it is given a task after it has shut down, so this excludes that. */
    private synchronized boolean tryApply(Task task) {
        if (!shutDown) {
            node.apply(task);
        }
        return !shutDown;
    }

    private void deposeUnlessOk(Status status) {
        if (!status.isOk()) {
            depose();
        }
    }

    private void depose() {
        var unused = replica.resign();
        replica.timeOutCommands();
        owner.reopen();
    }

    /**
     * Changes the members, and returns when the change has committed. The writer pauses meanwhile, because the engine
     * appends two frames of its own.
     */
    public void changeMembers(List<Voter> members) throws IOException, InterruptedException {
        await(replica.pause());
        var outcome = new CompletableFuture<Status>();
        if (log.awaitStored(replica.end().frameIndex(), DISK_TIMEOUT_MS)) {
            rpcClient.holdingProbeAnswers(
                    () -> node.changePeers(new Configuration(RaftConfiguration.peersOf(members)), outcome::complete));
        } else {
            outcome.complete(new Status(RaftError.EIO, "the leader's disk is too slow"));
        }
        // A change cannot be cancelled, and writes wait for it.
        // If it takes too long, this node gives up the lead, which ends the change.
        Status status = outcome.completeOnTimeout(TOO_SLOW, DISK_TIMEOUT_MS, TimeUnit.MILLISECONDS)
                .join();
        if (!status.equals(TOO_SLOW) && node.isLeader() && log.awaitStored(node.getLastLogIndex(), DISK_TIMEOUT_MS)) {
            replica.resume();
            await(replica.commitEmptyFrame());
        } else {
            depose();
        }
        if (!status.isOk()) {
            throw new IOException("The members did not change: " + status.getErrorMsg());
        }
    }

    private static void await(CompletableFuture<?> step) throws IOException, InterruptedException {
        try {
            step.get(DISK_TIMEOUT_MS, TimeUnit.MILLISECONDS);
        } catch (ExecutionException | TimeoutException e) {
            throw new IOException(
                    "The leader did not finish the change. Look at 'tarry cluster status', and try again.", e);
        }
    }

    /** Has a follower start an election as soon as it has the whole log. Returns false if this node does not lead. */
    public boolean transferLeadership(Voter successor) {
        return node.transferLeadershipTo(RaftConfiguration.peerOf(successor)).isOk();
    }

    /** Stops the heartbeats, so that the others elect a new leader. It does not wait for the disk. */
    public void shutDown() {
        synchronized (this) {
            shutDown = true;
        }
        node.shutdown();
    }

    /** Starts or stops sending frames to a node that has asked to be added. It does nothing unless this node leads. */
    public void replicateTo(Voter candidate, boolean wanted) {
        if (leadership.isLeading()) {
            rpcClient.replicateTo(candidate, wanted);
        }
    }

    @Override
    public void close() {
        if (node.getOptions() != null) {
            shutDown();
            try {
                node.join();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
        elections.stop();
    }

    private record Storages(RaftLog log, AppliedIndexSnapshot start, VoteFile vote) implements JRaftServiceFactory {
        @Override
        public LogStorage createLogStorage(String uri, RaftOptions options) {
            return log;
        }

        @Override
        public SnapshotStorage createSnapshotStorage(NodeOptions options) {
            return start;
        }

        @Override
        public RaftMetaStorage createRaftMetaStorage(String uri, RaftOptions options) {
            return vote;
        }

        @Override
        public LogEntryCodecFactory createLogEntryCodecFactory() {
            return DefaultLogEntryCodecFactory.getInstance();
        }
    }

    /** Receives the engine's callbacks, all on one of the engine's threads. */
    private final class Events extends StateMachineAdapter {
        @Override
        public void onApply(com.alipay.sofa.jraft.Iterator entries) {
            var last = new LogId();
            for (; entries.hasNext(); entries.next()) {
                last = new LogId(entries.getIndex(), entries.getTerm());
            }
            log.advanceCommit(last);
            if (log.hasLed() && last.getIndex() == replica.end().frameIndex()) {
                // Consumers may be waiting at a follower that has a rack, so tell it of the commit at once.
                peers.reports().forEach((peer, report) -> {
                    if (!report.rack().isEmpty()) {
                        rpcClient.sendHeartbeat(peer.member());
                    }
                });
            }
        }

        @Override
        public void onLeaderStart(long term) {
            try {
                if (!log.hasLed() && log.awaitStored(node.getLastLogIndex(), DISK_TIMEOUT_MS) && log.takeOver(term)) {
                    LOG.info("This node leads {}, in term {}.", subject, term);
                    // The engine only tells followers about the commit of an ordinary frame, so write one. Otherwise
                    // they would not apply the frames of earlier terms until a client writes.
                    leadership.whenLeading(() -> {
                        var unused = replica.commitEmptyFrame();
                    });
                    return;
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            } catch (IllegalStateException stopping) {
                LOG.info(
                        "This node was elected while it was stopping, and does not take the lead: {}",
                        stopping.getMessage());
            }
            depose();
        }

        @Override
        public void onLeaderStop(Status status) {
            if (log.hasLed()) {
                LOG.info("This node no longer leads {}. {}", subject, status.getErrorMsg());
                depose();
            }
        }

        @Override
        public void onStartFollowing(LeaderChangeContext context) {
            rpcClient.forgetPositions();
            LOG.info("Node {} leads {}, in term {}.", context.getLeaderId().getIdx(), subject, context.getTerm());
        }

        @Override
        public boolean onSnapshotLoad(SnapshotReader reader) {
            return true; // The store has already loaded its own snapshot.
        }

        @Override
        public void onError(RaftException error) {
            if (log.hasLed()) {
                depose();
            } else if (!ranOutOfRoom) {
                owner.fail(error);
            }
        }
    }
}
