package io.tarry.server.settings;

import io.tarry.protocol.listener.Listener;
import io.tarry.protocol.listener.TransportConfig;
import io.tarry.protocol.login.SecurityConfig;
import io.tarry.replication.ClusterConfig;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.security.auth.SecurityProtocol;

/**
 * Translates Kafka's settings for controllers and replicas into those of a standalone Tarry node or a cluster member.
 * It refuses settings that ask for more copies of the data, or a more secure connection between the nodes, than Tarry
 * would provide.
 */
final class KafkaTopology {
    private static final String ROLES = "process.roles";
    private static final String CONTROLLER_NAMES = "controller.listener.names";
    private static final String BOOTSTRAP_SERVERS = "controller.quorum.bootstrap.servers";
    private static final String INTER_BROKER_LISTENER = "inter.broker.listener.name";
    private static final String INTER_BROKER_PROTOCOL = "security.inter.broker.protocol";
    private static final List<String> REPLICATION_FACTORS = List.of(
            "offsets.topic.replication.factor",
            "transaction.state.log.replication.factor",
            "share.coordinator.state.topic.replication.factor");
    private static final List<String> MIN_IN_SYNC_REPLICAS =
            List.of("min.insync.replicas", "transaction.state.log.min.isr", "share.coordinator.state.topic.min.isr");

    private final Map<String, GivenSetting> own;
    private final Map<String, GivenSetting> kafkaOnly;
    private final SettingsProblems problems;
    private final List<String> controllerListeners;
    private final int nodes;

    /** Creates the translator. Both maps are keyed by setting name, and {@link #apply} modifies them. */
    KafkaTopology(Map<String, GivenSetting> own, Map<String, GivenSetting> kafkaOnly, SettingsProblems problems) {
        this.own = own;
        this.kafkaOnly = kafkaOnly;
        this.problems = problems;
        controllerListeners = entries(CONTROLLER_NAMES).stream()
                .map(name -> name.toUpperCase(Locale.ROOT))
                .toList();
        nodes = Math.max(entries(ClusterConfig.VOTERS).size(), 1);
    }

    /**
     * Checks and translates the settings. Returns a description of each setting or part of one that it removed, for the
     * warning that lists the ignored settings.
     */
    List<String> apply() {
        checkRoles();
        checkCopies();
        if (nodes > 1) {
            checkProtocolBetweenNodes();
            listenWhereTheControllerDid();
        }
        var removed = new ArrayList<String>();
        if (isOnlyVoterOfKafka()) {
            own.remove(ClusterConfig.VOTERS);
            removed.add(ClusterConfig.VOTERS + " (it lists only this node)");
        }
        for (String setting : List.of(TransportConfig.LISTENERS, TransportConfig.ADVERTISED_LISTENERS)) {
            List<String> forControllers =
                    entries(setting).stream().filter(this::isForControllers).toList();
            if (!forControllers.isEmpty()) {
                String rest = entries(setting).stream()
                        .filter(entry -> !isForControllers(entry))
                        .collect(Collectors.joining(","));
                own.computeIfPresent(setting, (name, given) -> new GivenSetting(name, rest, given.origin()));
                forControllers.forEach(entry -> removed.add(entry + " in " + setting));
            }
        }
        for (Map<String, GivenSetting> settings : List.of(own, kafkaOnly)) {
            List<String> names = settings.keySet().stream()
                    .filter(this::isSettingOfControllers)
                    .toList();
            names.forEach(settings::remove);
            removed.addAll(names);
        }
        return removed;
    }

    private void checkRoles() {
        List<String> roles = entries(ROLES);
        if (!roles.isEmpty() && !roles.containsAll(List.of("broker", "controller"))) {
            refuse(
                    ROLES,
                    "Every Tarry node is both broker and controller. Remove the setting, and for a cluster list all"
                            + " its nodes in " + ClusterConfig.VOTERS + ".");
        }
        if (nodes == 1 && entries(BOOTSTRAP_SERVERS).size() > 1) {
            refuse(
                    BOOTSTRAP_SERVERS,
                    "This node would run on its own, with no copy of its data. List the nodes as id@host:port in "
                            + ClusterConfig.VOTERS + ".");
        }
    }

    private void checkCopies() {
        REPLICATION_FACTORS.forEach(name -> checkAtMost(name, nodes, "keep"));
        MIN_IN_SYNC_REPLICAS.forEach(name -> checkAtMost(name, nodes / 2 + 1, "acknowledge a write with"));
    }

    private void checkAtMost(String name, int copies, String verb) {
        for (String wanted : entries(name)) {
            if (!wanted.matches("[0-9]{1,9}")) {
                refuse(name, "Give a whole number.");
            } else if (Integer.parseInt(wanted) > copies) {
                refuse(
                        name,
                        "It asks for %s copies, but Tarry would %s %d. List more nodes in %s, or lower the setting."
                                .formatted(wanted, verb, copies, ClusterConfig.VOTERS));
            }
        }
    }

    /**
     * Requires TLS between the nodes if Kafka's controller listener or inter-broker listener was secured. Tarry's nodes
     * use one port for the traffic of both.
     */
    private void checkProtocolBetweenNodes() {
        for (String name : List.of(CONTROLLER_NAMES, INTER_BROKER_LISTENER, INTER_BROKER_PROTOCOL)) {
            if (entries(ClusterConfig.KEYSTORE).isEmpty()
                    && entries(name).stream().anyMatch(this::isSecured)) {
                refuse(
                        name,
                        "The nodes would talk without the TLS or login that it asks for. Give %s and %s."
                                .formatted(ClusterConfig.KEYSTORE, ClusterConfig.TRUSTSTORE));
            }
        }
    }

    private boolean isSecured(String listenerOrProtocol) {
        String name = listenerOrProtocol.toUpperCase(Locale.ROOT);
        String protocol = entries(TransportConfig.LISTENER_PROTOCOLS).stream()
                .map(entry -> entry.toUpperCase(Locale.ROOT).split("\\s*:\\s*", 2))
                .filter(pair -> pair.length == 2 && pair[0].equals(name))
                .map(pair -> pair[1])
                .findAny()
                .orElse(name);
        return SecurityProtocol.names().contains(protocol) && !protocol.equals(SecurityProtocol.PLAINTEXT.name);
    }

    private void listenWhereTheControllerDid() {
        Optional<String> entry = entries(TransportConfig.LISTENERS).stream()
                .filter(this::isForControllers)
                .findFirst();
        if (entry.isPresent()) {
            try {
                String address = Listener.parse(entry.get()).address();
                own.computeIfAbsent(
                        ClusterConfig.LISTEN_ADDRESS,
                        name -> new GivenSetting(name, address, "the controller's listener"));
            } catch (IllegalArgumentException e) {
                refuse(TransportConfig.LISTENERS, String.valueOf(e.getMessage()));
            }
        }
    }

    /**
     * Whether the voter list comes from a single-node Kafka configuration. Such a node must list itself as a voter, and
     * becomes a standalone Tarry node. Without any of Kafka's own settings, the same list means a Tarry cluster of one.
     */
    private boolean isOnlyVoterOfKafka() {
        List<String> voters = entries(ClusterConfig.VOTERS);
        String nodeId = entries("node.id").stream().findAny().orElse("1");
        return (kafkaOnly.containsKey(ROLES) || !controllerListeners.isEmpty())
                && voters.size() == 1
                && voters.get(0).startsWith(nodeId + "@");
    }

    private boolean isForControllers(String listener) {
        return controllerListeners.contains(listener.split(":", 2)[0].toUpperCase(Locale.ROOT));
    }

    /**
     * Whether a setting belongs to a controller listener. The settings of a client listener named CONTROLLER_CLIENTS
     * have the same prefix as those of CONTROLLER, and must not be removed.
     */
    private boolean isSettingOfControllers(String name) {
        Stream<String> clientListeners =
                entries(TransportConfig.LISTENERS).stream().map(entry -> entry.split(":", 2)[0]);
        return controllerListeners.stream().anyMatch(listener -> isSettingOf(listener, name))
                && clientListeners.noneMatch(listener -> isSettingOf(listener, name));
    }

    private static boolean isSettingOf(String listener, String name) {
        return name.startsWith(SecurityConfig.LISTENER_PREFIX + KnownNames.fold(listener) + ".");
    }

    private void refuse(String name, String reason) {
        find(name).ifPresent(setting -> problems.addUnsupported(setting, reason));
    }

    /** The comma-separated parts of a setting's value, or none if it was not given. */
    private List<String> entries(String name) {
        return find(name).stream()
                .flatMap(setting -> Arrays.stream(setting.value().split(",")))
                .map(String::strip)
                .filter(entry -> !entry.isEmpty())
                .toList();
    }

    private Optional<GivenSetting> find(String name) {
        return Optional.ofNullable(own.getOrDefault(name, kafkaOnly.get(name)));
    }
}
