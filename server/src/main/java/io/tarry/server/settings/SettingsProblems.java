package io.tarry.server.settings;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.Set;

/** Collects what is wrong with the settings, so that one attempt to start reports all of it. */
final class SettingsProblems {
    /** A file with more problems than this is probably not a settings file at all. */
    private static final int MAX_PROBLEMS = 100;

    private final Set<String> problems = new LinkedHashSet<>();

    /** Adds a problem, which must be complete sentences that name the setting, where it was given, and the remedy. */
    void add(String problem) {
        if (!isFull()) {
            problems.add(problem);
        }
    }

    void addUnsupported(GivenSetting setting, String reason) {
        add("Cannot honour %s, from %s. %s".formatted(setting.name(), setting.origin(), reason));
    }

    boolean isFull() {
        return problems.size() == MAX_PROBLEMS;
    }

    void throwIfAny() throws SettingsException {
        if (!problems.isEmpty()) {
            var lines = new ArrayList<>(problems);
            if (isFull()) {
                lines.add("The check stopped after " + MAX_PROBLEMS + " problems.");
            }
            throw new SettingsException(lines);
        }
    }
}
