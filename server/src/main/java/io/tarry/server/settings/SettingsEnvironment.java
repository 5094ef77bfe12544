package io.tarry.server.settings;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** Reads settings from environment variables: {@code TARRY_LOG_DIRS} is {@code log.dirs}. */
final class SettingsEnvironment {
    private static final String PREFIX = "TARRY_";
    private static final String LAUNCHER_OPTIONS = "TARRY_OPTS";

    private SettingsEnvironment() {}

    static List<Assignment> read(Map<String, String> environment, KnownNames names) throws SettingsException {
        List<Assignment> assignments = new ArrayList<>();
        for (var entry : new TreeMap<>(environment).entrySet()) {
            String variable = entry.getKey();
            if (!variable.startsWith(PREFIX)
                    || variable.equals(LAUNCHER_OPTIONS)
                    || isServiceLink(variable, entry.getValue())) {
                continue;
            }
            String name = variable.substring(PREFIX.length());
            if (names.find(name) == null) {
                throw new SettingsException("Unknown setting %s, from the environment. The nearest known one is %s."
                        .formatted(variable, variableFor(names.nearest(name))));
            }
            assignments.add(new Assignment(name, entry.getValue(), "the environment variable " + variable));
        }
        return assignments;
    }

    /** Kubernetes sets these in every pod for each service whose name is or begins with "tarry". */
    private static boolean isServiceLink(String variable, String value) {
        return variable.matches(".*_(SERVICE_HOST|SERVICE_PORT(_.+)?|PORT_[0-9]+_(TCP|UDP|SCTP)(_.+)?)")
                || (variable.endsWith("_PORT") && value.matches("(tcp|udp|sctp)://.*"));
    }

    private static String variableFor(String name) {
        return PREFIX + name.toUpperCase(Locale.ROOT).replace('.', '_');
    }
}
