package io.tarry.coordinator.share;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tarry.broker.Broker;
import io.tarry.broker.fetch.LongPoll;
import io.tarry.broker.topic.Partition;
import io.tarry.coordinator.share.state.Acknowledgement;
import io.tarry.coordinator.share.state.OffsetRange;
import io.tarry.coordinator.share.state.ShareMemory;
import io.tarry.coordinator.share.state.SharePartition;
import io.tarry.coordinator.share.state.ShareRules;
import io.tarry.coordinator.share.state.ShareStateLog;
import io.tarry.store.command.FunctionCommand;
import io.tarry.store.env.AgentRunner;
import io.tarry.store.folder.WritePriority;
import io.tarry.store.monitor.ThrottledLog;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.NotLeaderOrFollowerException;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Serves the fetches and acknowledgements of share consumers, from this shard and any other that this node leads. Create it before the broker starts. Thread-safe. */
public final class SharePartitionManager implements AutoCloseable {
    /**
     * The connection on which a fetch arrived.
     *
     * @param ended completes when the connection closes. All requests of a connection have the same object.
     * @param abandoned completes if this response is no longer wanted
     */
    public record Origin(ScheduledExecutorService loop, CompletionStage<?> ended, CompletionStage<?> abandoned) {}

    private final Broker broker;
    private final Function<String, ShareRules> rulesOfGroup;
    private final SharePartitions partitions;
    private final ShareShard own;
    private final IntFunction<@Nullable SharePartitionManager> localShards;
    private final ClusterShares clusterShares;
    private final ShareSessions sessions;
    private final ShareMaintenance maintenance;
    private final ShareMemory memory;
    private final ThrottledLog damageLog;
    private volatile AgentRunner.Running running = () -> {};

    /** {@code localShards} gives the manager of any shard that is open on this node, or null. */
    public SharePartitionManager(
            Broker broker,
            ShareSessions sessions,
            IntFunction<@Nullable SharePartitionManager> localShards,
            Function<String, ShareRules> rulesOfGroup) {
        this.localShards = localShards;
        this.broker = broker;
        this.rulesOfGroup = rulesOfGroup;
        var log = new ShareStateLog();
        memory = new ShareMemory(broker.store().stateBudget());
        partitions = new SharePartitions(
                broker.store(), broker.leadership(), broker.topics(), broker.delayClock(), log, memory);
        this.sessions = sessions;
        damageLog = new ThrottledLog(
                LoggerFactory.getLogger(SharePartitionManager.class),
                broker.env().clock()::monotonicNs);
        maintenance = new ShareMaintenance(
                partitions,
                new DeadLetters(
                        broker.topics(),
                        broker.browser(),
                        partitions,
                        broker.delayClock(),
                        broker.store().maxEntryBytes()),
                rulesOfGroup,
                broker.offsets(),
                broker.readers(),
                broker.delayClock(),
                broker.store().metrics().internalErrors());
        own = new ShareShard(partitions, maintenance, broker.writes(), broker.storeReader(), broker.readGuard());
        clusterShares = new ClusterShares(broker.topics(), partitions, broker.sharding(), broker.leadership());
        broker.store().addStateMachine(log);
        broker.store().addLeaderListener(partitions);
    }

    /** Call this after the broker has started. */
    public void start() {
        running = broker.env().runner().start("share-chores", maintenance, broker.store()::fail);
        broker.leadership().whenLeading(maintenance::wake);
    }

    public SharePartitions partitions() {
        return partitions;
    }

    public ClusterShares clusterShares() {
        return clusterShares;
    }

    /** With several shards, each partition is checked by itself. */
    private boolean mayLead() {
        return broker.leadership().isLeading() || broker.sharding().directory().isSharded();
    }

    /** Throws an {@link ApiException} if this node does not serve the share partition, or the client may not read its topic. */
    private ShareShard.Led find(ShareRequest request, SharePartitionId id) {
        Partition named = broker.topics().partition(id.topicId(), id.index());
        SharePartitionManager owner = named.isLocal() ? this : localShards.apply(named.shard());
        if (owner == null) {
            throw Errors.NOT_LEADER_OR_FOLLOWER.exception();
        }
        return new ShareShard.Led(owner.partitions.get(request, id), owner.own);
    }

    /**
     * Applies the acknowledgements, and completes when they have committed. Throws an {@link ApiException} if the
     * session or its epoch is invalid.
     */
    public CompletableFuture<ShareResult> acknowledge(ShareRequest request) {
        if (request.opensSession()) {
            throw Errors.INVALID_SHARE_SESSION_EPOCH.exception();
        }
        ShareRules rules = rulesOfGroup.apply(request.groupId());
        return mayLead()
                ? applyAcknowledgements(request, sessions.resume(request), rules)
                : notLeading(request, List.of(), rules);
    }

    /** Applies the request's acknowledgements, and then acquires records. */
    public CompletableFuture<ShareResult> fetch(ShareRequest request, ShareQuery query, Origin connection) {
        ShareRules rules = rulesOfGroup.apply(request.groupId());
        if (request.opensSession() && !request.acknowledgements().isEmpty()) {
            throw new InvalidRequestException(
                    "A request that opens a share session cannot acknowledge. Open it first.");
        }
        if (!mayLead()) {
            if (query.added()
                    // The request names no partition to report NOT_LEADER_OR_FOLLOWER for. This error makes the client
                    // open a new session, which names them all.
                    .isEmpty()) {
                throw Errors.SHARE_SESSION_NOT_FOUND.exception();
            }
            return notLeading(request, query.added(), rules);
        }

        ShareSession session = request.opensSession()
                ? sessions.open(request, connection.ended(), memory, this::connectionLost)
                : sessions.resume(request);
        List<SharePartitionId> wanted = session.update(query);
        return applyAcknowledgements(request, session, rules).thenCompose(answer -> {
            if (request.opensSession()) {
                wanted.forEach(answer::part);
            }
            Map<SharePartitionId, ShareShard.Led> shares = resolve(request, session, wanted, rules, answer);
            if (request.closesSession() || request.renews() || shares.isEmpty()) {
                return completedFuture(answer);
            }
            var collector = new ShareFetchCollector(
                    broker.env().clock(), damageLog, broker.config().fetchMaxBytes(), session, query, rules, answer);
            LongPoll<ShareResult> poll = broker.longPolls()
                    .newPoll(new ShareFetchOperation(collector, shares, answer), query.maxWaitMs(), connection.loop())
                    .startOnLoop();
            var unused = connection.abandoned().thenRun(poll::abandon);
            return poll.result()
                    .thenCompose(full -> confirmLeadership(request, shares, answer))
                    .whenComplete((full, failure) -> {
                        if (failure != null) {
                            answer.lease().close();
                        }
                    })
                    .thenApply(full -> answer);
        });
    }

    /**
     * Confirms that this node still leads each shard that has records in the answer. A deposed leader that has not noticed yet could hand out records
     * that were already accepted on the new leader. So in a cluster, records are returned only after a write by this
     * request has committed: an acknowledgement, or else an empty command.
     */
    private CompletableFuture<?> confirmLeadership(
            ShareRequest request, Map<SharePartitionId, ShareShard.Led> shares, ShareResult answer) {
        if (!broker.cluster().isReplicated()) {
            return completedFuture(answer);
        }
        var unconfirmed = new IdentityHashMap<ShareShard, List<ShareResult.Part>>();
        answer.parts().forEach((id, part) -> {
            if (!part.acquired().isEmpty()) {
                unconfirmed
                        .computeIfAbsent(requireNonNull(shares.get(id)).shard(), first -> new ArrayList<>())
                        .add(part);
            }
        });
        for (SharePartitionId id : request.acknowledgements().keySet()) {
            ShareShard.Led led = shares.get(id);
            if (led != null && answer.part(id).acknowledgeError().isSuccess()) {
                unconfirmed.remove(led.shard());
            }
        }
        return CompletableFuture.allOf(unconfirmed.entrySet().stream()
                .map(each -> FunctionCommand.submitQuick(
                                each.getKey().writes(), WritePriority.ESSENTIAL, () -> 0, frame -> answer)
                        .exceptionally(failure -> {
                            if (!broker.sharding().directory().isSharded()) {
                                throw Errors.SHARE_SESSION_NOT_FOUND
                                        .exception(); // The client opens a new session with the current leader.
                            }
                            each.getValue().forEach(ShareResult.Part::withdraw);
                            return answer;
                        }))
                .toArray(CompletableFuture<?>[]::new));
    }

    private Map<SharePartitionId, ShareShard.Led> resolve(
            ShareRequest request,
            ShareSession session,
            List<SharePartitionId> wanted,
            ShareRules rules,
            ShareResult answer) {
        var shares = new LinkedHashMap<SharePartitionId, ShareShard.Led>();
        for (SharePartitionId id : wanted) {
            try {
                ShareShard.Led led = find(request, id);
                shares.put(id, led);
                led.shard().maintenance().ensureScheduled();
                if (!led.share().isOpen()) {
                    led.shard().maintenance().open(led.share(), rules);
                }
            } catch (AuthorizationException | NotLeaderOrFollowerException e) {
                answer.part(id).failFetch(e);
            } catch (ApiException e) {
                answer.part(id).failFetch(e);
                session.forget(id); // This keeps partitions that do not exist out of the session.
            }
        }
        return shares;
    }

    private CompletableFuture<ShareResult> applyAcknowledgements(
            ShareRequest request, ShareSession session, ShareRules rules) {
        var answer = new ShareResult(rules.lockMs());
        var writes = new ArrayList<CompletableFuture<?>>();
        request.acknowledgements().forEach((id, sent) -> {
            ShareResult.Part part = answer.part(id);
            writes.add(acknowledge(request, id, sent, rules).handle((committed, failure) -> {
                if (failure != null) {
                    part.failAcknowledgement(failure);
                }
                return part;
            }));
        });
        if (request.closesSession()) {
            writes.add(releaseLocks(session, /* backsOff= */ false));
        }
        return CompletableFuture.allOf(writes.toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> answer);
    }

    private CompletableFuture<?> acknowledge(
            ShareRequest request, SharePartitionId id, List<Acknowledgement.Sent> sent, ShareRules rules) {
        try {
            List<Acknowledgement> acknowledgements = Acknowledgement.parse(sent, request.renews());
            ShareShard.Led led = find(request, id);
            SharePartition share = led.share();
            var renewal = new OffsetRange.Lock(
                    request.memberId(),
                    broker.env().clock().monotonicNs() + TimeUnit.MILLISECONDS.toNanos(rules.lockMs()));
            return led.shard()
                    .partitions()
                    .write(
                            share,
                            Acknowledgement.maxRanges(acknowledgements),
                            () -> share.acknowledge(acknowledgements, renewal, rules));
        } catch (ApiException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    /** Releases a disconnected member's records with a back-off, because one of those records may have crashed it. */
    private void connectionLost(ShareSession session) {
        var unused = releaseLocks(session, /* backsOff= */ true);
    }

    /** Releases all of a member's locks. The result never fails: if a write fails, the locks simply expire. */
    private CompletableFuture<?> releaseLocks(ShareSession session, boolean backsOff) {
        ShareRules rules = rulesOfGroup.apply(session.groupId());
        Predicate<OffsetRange> acquired = range -> range.isAcquiredBy(session.memberId());
        return CompletableFuture.allOf(session.partitionsWithLocks().stream()
                        .filter(led -> led.share().hasAcquired(acquired))
                        .map(led -> led.shard()
                                .partitions()
                                .write(
                                        led.share(),
                                        ShareRules.MAX_LOCKS,
                                        () -> led.share().releaseLocks(acquired, backsOff, rules)))
                        .toArray(CompletableFuture<?>[]::new))
                .handle((done, failure) -> session);
    }

    private static CompletableFuture<ShareResult> notLeading(
            ShareRequest request, List<SharePartitionId> wanted, ShareRules rules) {
        var answer = new ShareResult(rules.lockMs());
        ApiException error = Errors.NOT_LEADER_OR_FOLLOWER.exception();
        request.acknowledgements().keySet().forEach(id -> answer.part(id).failAcknowledgement(error));
        wanted.forEach(id -> answer.part(id).failFetch(error));
        return completedFuture(answer);
    }

    @Override
    public void close() {
        running.stop();
        if (broker.sharding().directory().isSharded()) {
            partitions.all().forEach(SharePartition::fence); // The sessions go on with the partitions of other shards.
        } else {
            sessions.endAll();
        }
    }
}
