package io.tarry.coordinator.group;

import io.tarry.broker.Broker;
import io.tarry.broker.config.ConfigurableResources;
import io.tarry.coordinator.group.config.GroupsConfig;
import io.tarry.coordinator.group.runtime.CoordinatorThread;
import io.tarry.coordinator.group.runtime.EmbeddedCoordinator;
import io.tarry.coordinator.group.runtime.GroupLogWriter;
import io.tarry.coordinator.group.runtime.SharePersister;
import io.tarry.coordinator.group.state.GroupLimits;
import io.tarry.coordinator.group.state.GroupRecords;
import io.tarry.coordinator.group.state.TopicsVersion;
import io.tarry.coordinator.group.state.UnsyncedMembers;
import io.tarry.coordinator.share.SharePartitionManager;
import io.tarry.coordinator.share.ShareSessions;
import io.tarry.coordinator.share.state.ShareRules;
import io.tarry.store.Store;
import io.tarry.store.memory.StateBudget;
import java.util.List;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Wires together the group services of one broker, for consumer, share and streams groups. Only shard 0 coordinates
 * groups, and every shard serves its own share partitions. Create it before the broker
 * starts, and close it before the broker. Thread-safe.
 */
public final class GroupServices implements AutoCloseable {
    private final boolean coordinates;
    private final CoordinatorThread coordinator;
    private final GroupMembership membership;
    private final StreamsGroups streams;
    private final CommittedOffsets offsets;
    private final GroupAdmin admin;
    private final GroupSettings settings;
    private final ShareGroups shares;
    private final SharePartitionManager sharePartitionManager;

    /** Creates the services of a log that is open by itself. */
    public GroupServices(Broker broker, GroupsConfig config, ShareSessions shareSessions) {
        this(broker, config, shareSessions, shard -> null);
    }

    /**
     * The share sessions are passed in because they belong to the node, which outlives this object.
     *
     * @param localShards gives the share partitions of any shard that is open on this node, or null
     */
    public GroupServices(
            Broker broker,
            GroupsConfig config,
            ShareSessions shareSessions,
            IntFunction<@Nullable SharePartitionManager> localShards) {
        coordinates = broker.sharding().number() == 0;
        Store store = broker.store();
        var records = new GroupRecords();
        var limits = new GroupLimits(
                config, records, store.stateBudget(), broker.env().clock());
        var unsynced = new UnsyncedMembers(broker.env().clock());
        store.stateBudget().register(StateBudget.Kind.GROUPS, () -> records.heapBytes() + unsynced.heapBytes());
        sharePartitionManager = new SharePartitionManager(broker, shareSessions, localShards, this::rulesOf);
        coordinator = new CoordinatorThread(
                broker.env().runner(), () -> newCoordinator(broker, config, records, limits), store::fail);
        shares = new ShareGroups(coordinator, limits);
        streams = new StreamsGroups(coordinator, limits, broker.topicAdmin());
        membership = new GroupMembership(coordinator, limits, unsynced);
        offsets = new CommittedOffsets(coordinator, limits, broker.topics());
        admin = new GroupAdmin(coordinator);
        settings = new GroupSettings(store, store.stateBudget(), config, coordinator);

        var topicsVersion = new TopicsVersion();
        List.of(records, settings.table(), topicsVersion).forEach(store::addStateMachine);
        broker.sharding().copyToAllShards(settings.table());
        if (coordinates) {
            store.addLeaderListener(new CoordinatorFeed(
                    coordinator,
                    records,
                    settings,
                    broker.topics(),
                    topicsVersion,
                    broker.transactions().verifier(),
                    store));
        }
    }

    /**
     * This loads many classes, so it runs on the coordinator's thread, where it does not delay the broker's startup.
     */
    private EmbeddedCoordinator newCoordinator(
            Broker broker, GroupsConfig config, GroupRecords records, GroupLimits limits) {
        var writer = new GroupLogWriter(
                broker.store(),
                broker.topicSettings(),
                broker.transactions().verifier(),
                records,
                limits,
                config.forCoordinator().offsetCommitTimeoutMs());
        return new EmbeddedCoordinator(
                broker.config().nodeId(),
                broker.env(),
                config,
                writer,
                new SharePersister(
                        broker.topics(),
                        sharePartitionManager.clusterShares(),
                        broker.sharding().offsets()),
                broker.access().acls().authorizer(),
                broker.store()::fail);
    }

    /**
     * Starts loading the groups in the background. Call this after the broker has started. Requests wait until loading
     * is done.
     */
    public void start() {
        if (coordinates) {
            coordinator.start();
        }
        sharePartitionManager.start();
    }

    private ShareRules rulesOf(String groupId) {
        return settings.shareRulesOf(groupId);
    }

    public ShareGroups shares() {
        return shares;
    }

    public SharePartitionManager sharePartitionManager() {
        return sharePartitionManager;
    }

    public GroupMembership membership() {
        return membership;
    }

    public StreamsGroups streams() {
        return streams;
    }

    public CommittedOffsets offsets() {
        return offsets;
    }

    public GroupAdmin admin() {
        return admin;
    }

    public ConfigurableResources settings() {
        return settings;
    }

    @Override
    public void close() {
        sharePartitionManager.close();
        coordinator.close();
    }
}
