package io.tarry.server;

import io.tarry.broker.Broker;
import io.tarry.broker.config.BrokerConfig;
import io.tarry.coordinator.group.Groups;
import io.tarry.coordinator.group.GroupsConfig;
import io.tarry.protocol.KafkaServer;
import io.tarry.protocol.ListenException;
import io.tarry.protocol.Listener;
import io.tarry.protocol.TransportConfig;
import io.tarry.protocol.api.Handlers;
import io.tarry.store.StoreOpenException;
import io.tarry.store.env.Environment;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;

/** One running Tarry: its modules, wired together. Several can run in one JVM. */
public final class TarryServer implements AutoCloseable {
    private final KafkaServer transport;
    private final Broker broker;
    private final Groups groups;

    private TarryServer(KafkaServer transport, Broker broker, Groups groups) {
        this.transport = transport;
        this.broker = broker;
        this.groups = groups;
    }

    /** Every setting that a server takes. */
    public static List<ConfigDef> definitions() {
        return List.of(
                ServerConfig.definition(),
                TransportConfig.definition(),
                BrokerConfig.definition(),
                GroupsConfig.definition());
    }

    /**
     * Starts a server, and returns when it is answering.
     *
     * @param settings the values that differ from the defaults
     * @throws ConfigException if a setting is wrong
     */
    public static TarryServer start(Map<String, String> settings) throws StartException {
        var groupsConfig = new GroupsConfig(settings);
        KafkaServer transport = bind(new TransportConfig(settings));
        Broker broker = null;
        try {
            broker = new Broker(
                    ServerConfig.of(settings).dataDir(),
                    new BrokerConfig(settings, definitions()),
                    Environment.system());
            var groups = new Groups(broker, groupsConfig);
            broker.start();
            transport.serve(Handlers.of(broker, groups), broker.appends()::wakeWriter);
            groups.start();
            return new TarryServer(transport, broker, groups);
        } catch (RuntimeException e) {
            transport.close();
            if (broker != null) {
                broker.close();
            }
            if (e instanceof StoreOpenException) {
                throw new StartException(e);
            }
            throw e;
        }
    }

    private static KafkaServer bind(TransportConfig config) throws StartException {
        try {
            return KafkaServer.bind(config);
        } catch (ListenException e) {
            throw new StartException(e);
        }
    }

    /** The listeners with their real ports. */
    public List<Listener> listeners() {
        return transport.listeners();
    }

    /** Tells {@code action}, on any thread, if the server cannot go on. It must still be closed, from another thread. */
    @SuppressWarnings("FutureReturnValueIgnored") // There is nobody left to tell if the action fails.
    public void onFatalFailure(Consumer<Throwable> action) {
        broker.store().failure().thenAccept(action);
    }

    @Override
    public void close() {
        transport.close();
        groups.close();
        broker.close();
    }
}
