package io.tarry.spring.boot;

import io.tarry.client.RelayInbox;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;

/**
 * The properties that apply to all of the starter.
 *
 * @param inbox Topic from which Tarry's relay takes records, such as tarry-inbox. Set it if the application talks to Apache Kafka, and leave it out
 *     if it talks to Tarry itself.
 */
@ConfigurationProperties("tarry")
record TarryProperties(@Nullable String inbox) {
    @Nullable
    RelayInbox relayInbox() {
        return inbox == null || inbox.isBlank() ? null : new RelayInbox(inbox.strip());
    }
}
