package io.tarry.server;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.protocol.login.ServerSecurity;
import io.tarry.server.settings.SettingsLoader;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.security.auth.SecurityProtocol;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SecuritySettingsTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SSL            | ssl.key.password=hidden                             | Set ssl.keystore.location
            SSL            | ssl.keystore.location=/no/file ssl.keystore.password=hidden | there is no such file
            SSL            | ssl.keystore.location=/no/file ssl.client.auth=required | Set ssl.truststore.location
            SSL            | ssl.keystore.type=PEM ssl.keystore.key=hidden ssl.keystore.certificate.chain=x | Invalid PEM
            SASL_PLAINTEXT | sasl.enabled.mechanisms=GSSAPI                      | must be one of: PLAIN
            SASL_PLAINTEXT | sasl.enabled.mechanisms=OAUTHBEARER                 | Set sasl.oauthbearer.expected.issuer
            SASL_PLAINTEXT | listener.name.typo.sasl.enabled.mechanisms=PLAIN    | names no listener
            SASL_PLAINTEXT | listener.name.sasl_plaintext.ssl.client.auth=maybe  | must be one of: none
            SASL_PLAINTEXT | listener.name.sasl_plaintext.plain.sasl.jaas.config=hidden | reads no JAAS entry
            SASL_PLAINTEXT | sasl.first.password=hidden                          | Give both sasl.first.user
            SASL_PLAINTEXT | http.listener.name=PLAINTEXT                        | would leave the HTTP API open
            SASL_PLAINTEXT | super.users=User:admin                              | everyone may do everything
            SASL_PLAINTEXT | authorizer.class.name=com.example.Mine              | Tarry has one authorizer
            """)
    void unsafeOrBrokenSettingsStopTheStartAndShowNoSecret(String protocol, String settings, String complaint) {
        assertThatThrownBy(() -> {
                    var loader = new SettingsLoader(TarryServer.definitions(), Map.of());
                    loader.add("log.dirs", folder.toString(), "the test");
                    loader.add("listeners", "PLAINTEXT://127.0.0.1:0," + protocol + "://127.0.0.1:0", "the test");
                    loader.addAssignments(List.of(settings.split(" ")), "the test");
                    TarryServer.start(loader.load().values()).close();
                })
                .hasMessageContaining(complaint)
                .hasMessageNotContaining("hidden");
    }

    @Test
    void settingOfOneListenerCanBeAVariable() throws Exception {
        var loader = new SettingsLoader(TarryServer.definitions(), Map.of());
        loader.addEnvironment(Map.of("TARRY_LISTENER_NAME_SASL_PLAINTEXT_SASL_ENABLED_MECHANISMS", "OAUTHBEARER"));
        Map<String, String> settings = loader.load().values();

        assertThatThrownBy(
                        () -> new ServerSecurity(Map.of("SASL_PLAINTEXT", SecurityProtocol.SASL_PLAINTEXT), settings))
                .hasMessageContaining("sasl.oauthbearer");
    }
}
