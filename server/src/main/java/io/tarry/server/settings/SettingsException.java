package io.tarry.server.settings;

import java.util.List;

/** Thrown when one or more settings are wrong. Each problem names the setting, where it was given and what to do. */
public final class SettingsException extends Exception {
    private final transient List<String> problems;

    public SettingsException(String problem) {
        this(List.of(problem));
    }

    SettingsException(List<String> problems) {
        super(String.join("\n", problems));
        this.problems = List.copyOf(problems);
    }

    public List<String> problems() {
        return problems;
    }
}
