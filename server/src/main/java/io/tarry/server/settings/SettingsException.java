package io.tarry.server.settings;

/** A setting is wrong. The message says which, where it was given and what to do. */
public final class SettingsException extends Exception {
    public SettingsException(String message) {
        super(message);
    }
}
