package io.tarry.coordinator.group;

import io.tarry.broker.Broker;
import io.tarry.broker.config.Configurable;
import io.tarry.store.Store;

/** The consumer groups of one broker. Create it before the broker starts, and close it before the broker. Thread-safe. */
public final class Groups implements AutoCloseable {
    private final Coordinator coordinator;
    private final Membership membership;
    private final StreamsGroups streams;
    private final CommittedOffsets offsets;
    private final GroupAdmin admin;
    private final GroupSettings settings;

    public Groups(Broker broker, GroupsConfig config) {
        Store store = broker.store();
        var records = new GroupRecords();
        var limits = new GroupLimits(config, records, broker.env().clock());
        coordinator = new Coordinator(broker, () -> new EmbeddedCoordinator(broker, config));
        streams = new StreamsGroups(coordinator, limits, broker.topicAdmin());
        membership = new Membership(coordinator, limits);
        offsets = new CommittedOffsets(coordinator, limits, broker.topics());
        admin = new GroupAdmin(coordinator);
        settings = new GroupSettings(store, config, coordinator);
        store.addStateMachine(new OutcomeWatcher(broker, records, coordinator));
        store.addStateMachine(records);
        store.addStateMachine(settings);
        store.addStateMachine(new TopicWatcher(broker.topics(), coordinator));
    }

    /** Loads the groups in the background, once the broker has started. Requests that come sooner wait for that. */
    public void start() {
        coordinator.start();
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
        coordinator.close();
    }
}
