package io.tarry.server.settings;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.common.config.ConfigException;
import org.slf4j.LoggerFactory;

/** The settings that were given explicitly, and where each came from. Immutable. */
public final class Settings {
    private final List<GivenSetting> assignments;
    private final List<String> warnings;

    Settings(Collection<GivenSetting> assignments, List<String> warnings) {
        this.assignments = List.copyOf(assignments);
        this.warnings = List.copyOf(warnings);
    }

    /** Logs a warning about the settings and variables that were given but have no effect. */
    public void logWarnings() {
        for (String warning : warnings) {
            LoggerFactory.getLogger(Settings.class).warn("{}", warning);
        }
    }

    List<String> warnings() {
        return warnings;
    }

    /** Returns the given values, by each setting's canonical name. Defaults are not included. */
    public Map<String, String> values() {
        Map<String, String> values = new TreeMap<>();
        for (GivenSetting assignment : assignments) {
            values.put(assignment.name(), assignment.value());
        }
        return values;
    }

    /** Rewords a module's error about one of these settings, and adds where the setting was given. */
    public SettingsException explain(ConfigException complaint) {
        String message = String.valueOf(complaint.getMessage());
        for (GivenSetting given : assignments) {
            // The exception has the setting's name only in its message.
            String marker = " for configuration " + given.name() + ": ";
            int at = message.lastIndexOf(marker);
            if (at >= 0) {
                String reason = inPlainWords(message.substring(at + marker.length()));
                return new SettingsException("Bad value '%s' for %s, from %s. %s"
                        .formatted(given.value(), given.name(), given.origin(), reason));
            }
        }
        return new SettingsException(message);
    }

    private static String inPlainWords(String reason) {
        return switch (reason) {
            case "Not a number of type SHORT" -> wholeNumberUpTo(Short.MAX_VALUE);
            case "Not a number of type INT" -> wholeNumberUpTo(Integer.MAX_VALUE);
            case "Not a number of type LONG" -> wholeNumberUpTo(Long.MAX_VALUE);
            default -> reason.endsWith(".") ? reason : reason + ".";
        };
    }

    private static String wholeNumberUpTo(long max) {
        return "Give a whole number up to " + max + ", in digits with no unit or separators.";
    }
}
