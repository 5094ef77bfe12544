package com.example;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.util.Version;
import io.tarry.embedded.EmbeddedTarry;
import io.tarry.embedded.TarryExtension;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.utils.AppInfoParser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(TarryExtension.class)
class OwnLibrariesTest {
    @Test
    void projectKeepsItsOwnClientAndNetty(EmbeddedTarry tarry) throws Exception {
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", tarry.bootstrapServers()))) {
            admin.createTopics(List.of(new NewTopic("orders", 3, (short) 1)))
                    .all()
                    .get();
            assertThat(admin.listTopics().names().get()).contains("orders");
        }
        assertThat(AppInfoParser.getVersion()).startsWith("3.");
        assertThat(Version.identify().get("netty-common").artifactVersion()).startsWith("4.1.");
    }
}
