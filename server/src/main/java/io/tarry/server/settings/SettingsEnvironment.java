package io.tarry.server.settings;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Reads settings from environment variables: {@code TARRY_LOG_DIRS} is {@code log.dirs}. */
final class SettingsEnvironment {
    private static final String PREFIX = "TARRY_";
    private static final String KAFKA_PREFIX = "KAFKA_";
    private static final String LAUNCHER_OPTIONS = "TARRY_OPTS";

    private SettingsEnvironment() {}

    static List<GivenSetting> read(Map<String, String> environment, KnownNames names, SettingsProblems problems) {
        List<GivenSetting> assignments = new ArrayList<>();
        for (var entry : new TreeMap<>(environment).entrySet()) {
            String variable = entry.getKey();
            if (!variable.startsWith(PREFIX)
                    || variable.equals(LAUNCHER_OPTIONS)
                    || isServiceLink(variable, entry.getValue())) {
                continue;
            }
            String name = variable.substring(PREFIX.length());
            if (names.find(name) == null && !names.isKafkaOnly(name)) {
                problems.add("Unknown setting %s, from the environment. The nearest known one is %s."
                        .formatted(variable, variableFor(names.nearest(name))));
            } else {
                assignments.add(new GivenSetting(name, entry.getValue(), "the environment variable " + variable));
            }
        }
        return assignments;
    }

    /**
     * Returns a warning that lists any {@code KAFKA_*} variables. Kafka's Docker images take their settings from those,
     * and they tend to be left behind when a compose file is switched to Tarry's image. Tarry does not read them,
     * because on other hosts they belong to a client or to a real Kafka. The warning shows no values, since some are
     * secrets.
     */
    static Optional<String> warningAboutKafkaVariables(Map<String, String> environment, KnownNames names) {
        List<String> ignored = new ArrayList<>();
        new TreeMap<>(environment).forEach((variable, value) -> {
            if (variable.startsWith(KAFKA_PREFIX)
                    && !variable.equals("KAFKA_HOME")
                    && !isServiceLink(variable, value)) {
                ignored.add(variable
                        + replacementFor(variable, names)
                                .map(own -> " (use " + own + ")")
                                .orElse(""));
            }
        });
        return ignored.isEmpty()
                ? Optional.empty()
                : Optional.of("Tarry reads only TARRY_* variables, so these have no effect: "
                        + String.join(", ", ignored) + ".");
    }

    private static Optional<String> replacementFor(String kafkaVariable, KnownNames names) {
        if (kafkaVariable.matches("KAFKA_(HEAP_|JVM_PERFORMANCE_)?OPTS")) {
            return Optional.of(LAUNCHER_OPTIONS);
        }
        // Bitnami's image puts CFG_ before the setting's name.
        String name = kafkaVariable.replaceFirst(KAFKA_PREFIX + "(CFG_)?", "");
        // This one must be carried over too, or Tarry would serve clients on the controller's listener.
        boolean needed = names.find(name) != null || name.equals("CONTROLLER_LISTENER_NAMES");
        return needed ? Optional.of(PREFIX + name) : Optional.empty();
    }

    /**
     * Whether this is one of the variables that Kubernetes sets in every pod for each service. A service's name may
     * well begin with "tarry" or "kafka".
     */
    private static boolean isServiceLink(String variable, String value) {
        return variable.matches(".*_(SERVICE_HOST|SERVICE_PORT(_.+)?|PORT_[0-9]+_(TCP|UDP|SCTP)(_.+)?)")
                || (variable.endsWith("_PORT") && value.matches("(tcp|udp|sctp)://.*"));
    }

    private static String variableFor(String name) {
        return PREFIX + name.toUpperCase(Locale.ROOT).replace('.', '_');
    }
}
