package io.tarry.broker.config;

import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.ConfigKey;
import org.jspecify.annotations.Nullable;

/**
 * One setting, as described to an administrator.
 *
 * @param layers the sources that give it a value, highest precedence first
 * @param text the effective value, in this setting's own unit
 */
public record Setting(
        ConfigKey key, List<Layer> layers, @Nullable String text) {
    /** Where a value comes from, with its code in Kafka's protocol. */
    public enum Source {
        TOPIC(1),
        DYNAMIC_BROKER(2),
        DYNAMIC_CLUSTER(3),
        STATIC_BROKER(4),
        DEFAULT(5),
        LOGGER(6),
        GROUP(8);

        private final byte code;

        Source(int code) {
            this.code = (byte) code;
        }

        public byte code() {
            return code;
        }
    }

    /** The value from one source, under the name that the setting has in that source. */
    public record Layer(
            Source source, String name, @Nullable String value) {}

    public static Builder builder(ConfigKey key) {
        return new Builder(key);
    }

    /** Returns a setting that has only one source. */
    public static Setting of(ConfigKey key, Source source, String value) {
        return new Setting(key, List.of(new Layer(source, key.name, value)), value);
    }

    public String name() {
        return key.name;
    }

    public Source source() {
        return layers.get(0).source();
    }

    /**
     * Returns a copy with this effective value, for when the top layer uses another unit. Returns this setting if the
     * value is null.
     */
    Setting inForceAs(@Nullable String converted) {
        return converted == null ? this : new Setting(key, layers, converted);
    }

    public boolean isSecret() {
        return key.type.isSensitive();
    }

    /** The effective value in the canonical form of its type, or null if it is unset or a secret. */
    public @Nullable String value() {
        return text == null || isSecret()
                ? null
                : ConfigDef.convertToString(ConfigDef.parseType(key.name, text, key.type), key.type);
    }

    /** Collects the layers of a setting, highest precedence first. */
    public static final class Builder {
        private final ConfigKey key;
        private final List<Layer> layers = new ArrayList<>();

        private Builder(ConfigKey key) {
            this.key = key;
        }

        /** Adds a layer unless the value is null. */
        public Builder from(Source source, String name, @Nullable String value) {
            if (value != null) {
                layers.add(new Layer(source, name, value));
            }
            return this;
        }

        public Setting orDefault(String name) {
            layers.add(new Layer(
                    Source.DEFAULT,
                    name,
                    key.hasDefault() ? ConfigDef.convertToString(key.defaultValue, key.type) : null));
            return new Setting(key, List.copyOf(layers), layers.get(0).value());
        }
    }
}
