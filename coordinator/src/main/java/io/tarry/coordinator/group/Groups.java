package io.tarry.coordinator.group;

import io.tarry.broker.Broker;
import io.tarry.broker.config.Configurable;
import io.tarry.coordinator.share.Deliveries;
import io.tarry.coordinator.share.Sessions;
import io.tarry.coordinator.share.ShareRules;
import io.tarry.store.Store;
import io.tarry.store.memory.StateBudget;
import java.util.List;

/** The consumer groups of one broker. Create it before the broker starts, and close it before the broker. Thread-safe. */
public final class Groups implements AutoCloseable {
    private final Coordinator coordinator;
    private final Membership membership;
    private final StreamsGroups streams;
    private final CommittedOffsets offsets;
    private final GroupAdmin admin;
    private final GroupSettings settings;
    private final ShareGroups shares;
    private final Deliveries deliveries;

    /** The share sessions belong to the node. */
    public Groups(Broker broker, GroupsConfig config, Sessions shareSessions) {
        Store store = broker.store();
        var records = new GroupRecords();
        var limits = new GroupLimits(
                config, records, store.stateBudget(), broker.env().clock());
        var unsynced = new UnsyncedMembers(broker.env().clock());
        store.stateBudget().register(StateBudget.Kind.GROUPS, () -> records.heapBytes() + unsynced.heapBytes());
        deliveries = new Deliveries(broker, shareSessions, this::rulesOf);
        coordinator = new Coordinator(
                broker.env().runner(), () -> newCoordinator(broker, config, records, limits), store::fail);
        shares = new ShareGroups(coordinator, limits);
        streams = new StreamsGroups(coordinator, limits, broker.topicAdmin());
        membership = new Membership(coordinator, limits, unsynced);
        offsets = new CommittedOffsets(coordinator, limits, broker.topics());
        admin = new GroupAdmin(coordinator);
        settings = new GroupSettings(store, store.stateBudget(), config, coordinator);

        var topicsVersion = new TopicsVersion();
        List.of(records, settings.table(), topicsVersion).forEach(store::addStateMachine);
        store.addLeaderListener(new CoordinatorFeed(
                coordinator,
                records,
                settings,
                broker.topics(),
                topicsVersion,
                broker.transactions().admission(),
                store));
    }

    /** This loads many classes, so it runs on the coordinator's thread, after the start. */
    private EmbeddedCoordinator newCoordinator(
            Broker broker, GroupsConfig config, GroupRecords records, GroupLimits limits) {
        var writer = new GroupLogWriter(
                broker.store(),
                broker.topicSettings(),
                broker.transactions().admission(),
                records,
                limits,
                config.forCoordinator().offsetCommitTimeoutMs());
        return new EmbeddedCoordinator(
                broker.config().nodeId(),
                broker.env(),
                config,
                writer,
                new SharePersister(broker.topics(), deliveries.partitions()),
                broker.access().acls().authorizer(),
                broker.store()::fail);
    }

    /** Loads the groups in the background, once the broker has started. Requests that come sooner wait for that. */
    public void start() {
        coordinator.start();
        deliveries.start();
    }

    private ShareRules rulesOf(String groupId) {
        return settings.shareRulesOf(groupId);
    }

    public ShareGroups shares() {
        return shares;
    }

    public Deliveries deliveries() {
        return deliveries;
    }

    public Membership membership() {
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

    public Configurable settings() {
        return settings;
    }

    @Override
    public void close() {
        deliveries.close();
        coordinator.close();
    }
}
