package io.tarry.server;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.broker.config.BrokerConfig;
import io.tarry.broker.config.TopicSettings;
import io.tarry.store.env.Environment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.common.config.ConfigDef;
import org.junit.jupiter.api.Test;

/** Checks that the tables in docs/settings.md match the code. {@code -Dtarry.writeDocs=true} regenerates them. */
class SettingsReferenceTest {
    private static final Path PAGE = Path.of("../docs/settings.md");
    private static final String HEADING = "## Broker settings\n\n";

    @Test
    void referenceListsEverySettingOfTheBroker() throws IOException {
        String table = TarryServer.definitions().stream()
                .flatMap(definition -> definition.configKeys().values().stream())
                .filter(key -> !key.internalConfig)
                .map(SettingsReferenceTest::row)
                .sorted()
                .collect(Collectors.joining("", "| Setting | Default | Meaning |\n|---|---|---|\n", ""));
        if (Boolean.getBoolean("tarry.writeDocs")) {
            Files.writeString(PAGE, page().substring(0, page().indexOf(HEADING)) + HEADING + table);
        }
        assertThat(page())
                .as("To update it, run this test with -Dtarry.writeDocs=true")
                .endsWith(HEADING + table);
    }

    @Test
    void referenceSaysWhatBecomesOfEveryTopicSetting() throws IOException {
        String section = page().substring(0, page().indexOf(HEADING));
        assertThat(new TopicSettings(
                                new BrokerConfig(Map.of()), Environment.system().clock())
                        .definition()
                        .configKeys()
                        .values())
                .filteredOn(key -> !key.internalConfig)
                .extracting(key -> key.name)
                .filteredOn(name -> !section.contains("`" + name + "`") && !name.startsWith("remote."))
                .isEmpty();
    }

    private static String page() throws IOException {
        return Files.readString(PAGE);
    }

    private static String row(ConfigDef.ConfigKey key) {
        String value = key.defaultValue == null ? "" : ConfigDef.convertToString(key.defaultValue, key.type);
        String meaning = key.documentation.replaceAll("\\s+", " ").replace("|", "\\|");
        return "| `%s` | %s | %s |\n".formatted(key.name, value.isEmpty() ? "" : "`" + value + "`", meaning);
    }
}
