package io.tarry.coordinator.group.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef.ConfigKey;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.coordinator.group.GroupCoordinatorConfig;
import org.apache.kafka.coordinator.group.modern.share.ShareGroupConfig;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GroupsConfigTest {
    @Test
    void namesTypesAndDefaultsAreKafkasWithTheseExceptions() {
        var departures = new HashSet<String>();
        GroupsConfig.definition().configKeys().forEach((name, ours) -> {
            ConfigKey inKafka = GroupCoordinatorConfig.CONFIG_DEF
                    .configKeys()
                    .getOrDefault(name, ShareGroupConfig.CONFIG_DEF.configKeys().get(name));
            if (inKafka == null || inKafka.type != ours.type || !inKafka.defaultValue.equals(ours.defaultValue)) {
                departures.add(name);
            }
        });

        assertThat(departures)
                .containsExactlyInAnyOrder(
                        "max.groups",
                        "group.state.max.bytes",
                        "group.initial.rebalance.delay.ms",
                        "group.max.size",
                        "group.consumer.max.size",
                        "group.share.retry.backoff.ms",
                        "group.share.retry.backoff.max.ms",
                        "group.streams.max.size");
    }

    @Test
    void everySettingIsDocumented() throws IOException {
        assertThat(Files.readString(Path.of("../docs/groups.md")))
                .contains(GroupsConfig.definition().names().stream()
                        .filter(name -> !name.startsWith("group.share.")) // The settings reference documents these.
                        .map(name -> "`" + name + "`")
                        .toList());
    }

    @ParameterizedTest
    @CsvSource({
        "group.consumer.session.timeout.ms, 10000, group.consumer.min.session.timeout.ms",
        "group.min.session.timeout.ms, 2000000, group.max.session.timeout.ms",
        "group.consumer.assignors, sticky, uniform"
    })
    void aWrongSettingIsRefusedBeforeAnythingStarts(String name, String value, String hint) {
        assertThatThrownBy(() -> new GroupsConfig(Map.of(name, value)))
                .isInstanceOf(ConfigException.class)
                .hasMessageContaining(hint);
    }
}
