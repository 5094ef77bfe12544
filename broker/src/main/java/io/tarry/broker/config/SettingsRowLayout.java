package io.tarry.broker.config;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.command.LoggedMap;
import java.util.Collections;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The layout of a table that stores the settings of named resources, such as nodes or groups. A row with no settings is
 * removed.
 *
 * <pre>
 * | name | count (4) | { setting | value } ... |     Each string follows its 4-byte length.
 * </pre>
 */
public abstract class SettingsRowLayout implements LoggedMap.Layout<String, Map<String, String>> {
    /** Adapts a function on settings to a change of a table row. Empty settings correspond to a missing row. */
    public static LoggedMap.Change<Map<String, String>> changeOfRow(UnaryOperator<Map<String, String>> change) {
        return present -> orNoRow(change.apply(present == null ? Map.of() : present));
    }

    private static @Nullable Map<String, String> orNoRow(Map<String, String> settings) {
        return settings.isEmpty() ? null : Collections.unmodifiableMap(settings);
    }

    @Override
    public final void writeKey(Encoder out, String name) {
        out.putString(name);
    }

    @Override
    public final String readKey(Decoder in) {
        return in.getString();
    }

    @Override
    public final void writeValue(Encoder out, @Nullable Map<String, String> settings) {
        out.putStrings(settings == null ? Map.of() : settings);
    }

    @Override
    public final @Nullable Map<String, String> readValue(Decoder in) {
        return orNoRow(in.getStrings());
    }
}
