package io.tarry.relay.config;

import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.CommonClientConfigs;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.SaslConfigs;
import org.apache.kafka.common.config.types.Password;
import org.apache.kafka.common.security.JaasContext;
import org.apache.kafka.common.security.auth.SecurityProtocol;
import org.apache.kafka.common.utils.Utils;

/** The TLS and SASL settings of Kafka's clients. The relay accepts each with its own prefix, and passes it on. */
final class ClientSecurity {

    private static final String PROTOCOL = CommonClientConfigs.SECURITY_PROTOCOL_CONFIG;

    private ClientSecurity() {}

    /** Kafka's definitions keep their types, so a password is hidden wherever settings are shown. They are internal, so that only those in use are listed. */
    static void defineIn(ConfigDef relay) {
        relay.define(
                RelayConfig.PREFIX + PROTOCOL,
                ConfigDef.Type.STRING,
                "PLAINTEXT",
                ConfigDef.CaseInsensitiveValidString.in(Utils.enumOptions(SecurityProtocol.class)),
                ConfigDef.Importance.HIGH,
                "How the relay connects to Kafka: PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL. Every ssl.* and sasl.* setting of Kafka's Java client works too, with relay. before its name.");
        new ConfigDef()
                .withClientSslSupport()
                .withClientSaslSupport()
                .configKeys()
                .values()
                .forEach(key -> relay.defineInternal(
                        RelayConfig.PREFIX + key.name,
                        key.type,
                        key.defaultValue,
                        key.validator,
                        key.importance,
                        key.documentation));
    }

    /**
     * Returns those that were given, under Kafka's names.
     *
     * @throws ConfigException if the login cannot be read
     */
    static Map<String, Object> settingsOf(Map<String, String> all) {
        var given = new HashMap<String, Object>();
        all.forEach((name, value) -> {
            if (name.matches("relay\\.(ssl|sasl|security)\\..*")) {
                given.put(name.substring(RelayConfig.PREFIX.length()), value);
            }
        });
        if (given.get(SaslConfigs.SASL_JAAS_CONFIG) instanceof String login) {
            checkLogin(login);
        }
        return Map.copyOf(given);
    }

    /** Kafka's own error quotes the word at which it gave up, which can be a part of the password. So that error is never shown. */
    private static void checkLogin(String login) {
        try {
            var unused = JaasContext.loadClientContext(Map.of(SaslConfigs.SASL_JAAS_CONFIG, new Password(login)));
        } catch (IllegalArgumentException | KafkaException quotesTheSecret) {
            throw new ConfigException(
                    "relay.sasl.jaas.config cannot be read. It must look like this, with the quotes and the semicolon: org.apache.kafka.common.security.plain.PlainLoginModule required username=\"NAME\" password=\"SECRET\";");
        }
    }
}
