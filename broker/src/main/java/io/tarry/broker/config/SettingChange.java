package io.tarry.broker.config;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.AlterConfigOp.OpType;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.ConfigKey;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.jspecify.annotations.Nullable;

/** One step of an incremental change to a resource's settings. */
public record SettingChange(
        OpType operation, String name, @Nullable String value) {
    /** Throws if a setting is named twice, or if a change other than a delete has no value. */
    public static void check(List<SettingChange> changes) {
        var names = new HashSet<String>();
        for (SettingChange change : changes) {
            if (!names.add(change.name)) {
                throw new InvalidRequestException("The request names " + change.name + " more than once.");
            }
            if (change.value == null && change.operation != OpType.DELETE) {
                throw new InvalidRequestException(change.name + " has no value. Give one, or delete the setting.");
            }
        }
    }

    /** Returns the settings with the changes applied. The changes must have passed {@link #check}. */
    public static Map<String, String> apply(List<SettingChange> changes, Map<String, String> before, ConfigDef keys) {
        var settings = new TreeMap<>(before);
        for (SettingChange change : changes) {
            switch (change.operation) {
                case SET -> settings.put(change.name, requireNonNull(change.value));
                case DELETE -> settings.remove(change.name);
                case APPEND, SUBTRACT -> settings.put(change.name, change.editList(settings.get(change.name), keys));
            }
        }
        return settings;
    }

    private String editList(@Nullable String present, ConfigDef keys) {
        ConfigKey key = keys.configKeys().get(name);
        if (key == null || key.type != ConfigDef.Type.LIST) {
            throw new InvalidConfigurationException(name + " is not a list, so it can only be set or deleted.");
        }
        Set<String> items = itemsOf(present == null ? ConfigDef.convertToString(key.defaultValue, key.type) : present);
        if (operation == OpType.APPEND) {
            items.addAll(itemsOf(value));
        } else {
            items.removeAll(itemsOf(value));
        }
        return String.join(",", items);
    }

    private static Set<String> itemsOf(@Nullable String list) {
        return Arrays.stream(Objects.toString(list, "").split(","))
                .map(String::strip)
                .filter(item -> !item.isEmpty())
                .collect(Collectors.toCollection(LinkedHashSet::new));
    }
}
