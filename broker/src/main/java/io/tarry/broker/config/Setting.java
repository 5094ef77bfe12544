package io.tarry.broker.config;

import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.ConfigKey;
import org.jspecify.annotations.Nullable;

/**
 * One setting, as an administrator sees it.
 *
 * @param layers the places that give it a value, the one in force first
 * @param text the value in force, in this setting's own unit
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
        GROUP(8);

        private final byte code;

        Source(int code) {
            this.code = (byte) code;
        }

        public byte code() {
            return code;
        }
    }

    /** A value, under the name that it has in its source. */
    public record Layer(
            Source source, String name, @Nullable String value) {}

    public static Builder builder(ConfigKey key) {
        return new Builder(key);
    }

    public String name() {
        return key.name;
    }

    public Source source() {
        return layers.get(0).source();
    }

    /** The same, where the layer in force may have another unit. Null changes nothing. */
    Setting inForceAs(@Nullable String converted) {
        return converted == null ? this : new Setting(key, layers, converted);
    }

    public boolean isSecret() {
        return key.type.isSensitive();
    }

    /** The value in force, in its type's standard spelling, unless it is a secret. */
    public @Nullable String value() {
        return text == null || isSecret()
                ? null
                : ConfigDef.convertToString(ConfigDef.parseType(key.name, text, key.type), key.type);
    }

    /** Collects layers, the strongest first. */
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
