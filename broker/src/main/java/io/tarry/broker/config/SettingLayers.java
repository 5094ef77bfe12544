package io.tarry.broker.config;

import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.server.config.ConfigSynonym;
import org.jspecify.annotations.Nullable;

/** The broker's explicit settings, by source: dynamic for this node, dynamic for all nodes, and given at startup. */
record SettingLayers(Map<String, String> ofNode, Map<String, String> ofCluster, Map<String, String> atStart) {
    /** Adds the values that the sources have for this name, highest precedence first. */
    Setting.Builder addTo(Setting.Builder setting, String name) {
        return setting.from(Setting.Source.DYNAMIC_BROKER, name, ofNode.get(name))
                .from(Setting.Source.DYNAMIC_CLUSTER, name, ofCluster.get(name))
                .from(Setting.Source.STATIC_BROKER, name, atStart.get(name));
    }

    /** The effective value, or null if the default applies. */
    @Nullable
    String value(String name) {
        return ofNode.getOrDefault(name, ofCluster.getOrDefault(name, atStart.get(name)));
    }

    /** The topic defaults that follow from these broker settings, keyed by topic setting name. */
    Map<String, String> topicDefaults() {
        var defaults = new HashMap<String, String>();
        for (String topicSetting : TopicDefaults.TOPIC_SETTINGS) {
            for (ConfigSynonym name : TopicDefaults.namesOf(topicSetting)) {
                String value = value(name.name());
                if (value != null) {
                    defaults.putIfAbsent(topicSetting, TopicDefaults.convert(name, value));
                }
            }
        }
        return defaults;
    }
}
