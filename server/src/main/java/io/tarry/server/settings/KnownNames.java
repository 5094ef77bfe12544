package io.tarry.server.settings;

import io.tarry.protocol.login.SecurityConfig;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The names of all settings, matched whatever the case and whether words are joined by dots, dashes or underscores. */
final class KnownNames {
    /**
     * Maps names that people often try to the setting that they mean, where the spelling is too different for a
     * suggestion.
     */
    private static final Map<String, String> COMMON_MISTAKES = Map.of(
            "port",
            "listeners",
            "host",
            "listeners",
            "host.name",
            "listeners",
            "data.dir",
            "log.dirs",
            "advertised.host.name",
            "advertised.listeners",
            "advertised.port",
            "advertised.listeners");

    private static final int MAX_COMPARED_CHARS = 200;

    private final Map<String, String> byFoldedName = new TreeMap<>();

    KnownNames(Collection<String> names) {
        for (String name : names) {
            byFoldedName.put(fold(name), name);
        }
    }

    @Nullable
    String find(String written) {
        String folded = fold(written);
        String known = byFoldedName.get(folded);
        return known == null && ofOneListener(folded) != null ? folded : known;
    }

    /** Whether this is the name of a setting that Kafka has and Tarry does not. */
    boolean isKafkaOnly(String written) {
        return written.length() <= MAX_COMPARED_CHARS
                && find(written) == null
                && KafkaOnlySettings.contains(fold(written));
    }

    /** Returns the setting in a name of the form {@code listener.name.<name>.<setting>}, or null for any other name. */
    @Nullable
    String ofOneListener(String name) {
        return !name.startsWith(SecurityConfig.LISTENER_PREFIX)
                ? null
                : SecurityConfig.definition().names().stream()
                        .filter(own -> name.endsWith("." + own))
                        .findAny()
                        .orElse(null);
    }

    String nearest(String written) {
        String folded = fold(written.substring(0, Math.min(written.length(), MAX_COMPARED_CHARS)));
        String meant = find(COMMON_MISTAKES.getOrDefault(folded, folded));
        return meant != null
                ? meant
                : Collections.min(
                        byFoldedName.values(), Comparator.comparingInt(name -> editDistance(folded, fold(name))));
    }

    /** The form in which names are compared: lower case, with dots between the words. */
    static String fold(String name) {
        return name.toLowerCase(Locale.ROOT).replace('_', '.').replace('-', '.');
    }

    /** Levenshtein's distance, keeping one row of the table. */
    private static int editDistance(String from, String to) {
        int[] row = new int[to.length() + 1];
        for (int j = 0; j < row.length; j++) {
            row[j] = j;
        }
        for (int i = 0; i < from.length(); i++) {
            int diagonal = row[0]++;
            for (int j = 1; j < row.length; j++) {
                int substituted = diagonal + (from.charAt(i) == to.charAt(j - 1) ? 0 : 1);
                diagonal = row[j];
                row[j] = Math.min(substituted, Math.min(row[j], row[j - 1]) + 1);
            }
        }
        return row[to.length()];
    }
}
