package io.tarry.server.http;

import io.netty.channel.Channel;
import io.tarry.broker.access.AccessView;
import io.tarry.broker.access.Permissions;
import io.tarry.protocol.login.ListenerSecurity;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Collections;
import java.util.Comparator;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.kafka.common.config.ConfigException;

/** Authenticates HTTP callers by the same mechanisms as the clients of one Kafka listener. Thread-safe. */
public record HttpAuthenticator(ListenerSecurity listenerSecurity, Supplier<AccessView> access) {
    /**
     * Chooses the listener whose TLS and logins the API uses: the configured one, or else the first of the most secure
     * ones.
     *
     * @throws ConfigException if the configured listener does not exist, or requires no login while another listener
     *     does
     */
    public static ListenerSecurity chooseListener(HttpConfig config, Map<String, ListenerSecurity> byListener) {
        ListenerSecurity safest = Collections.max(
                byListener.values(),
                Comparator.comparing(ListenerSecurity::authenticates).thenComparing(ListenerSecurity::isEncrypted));
        ListenerSecurity chosen = config.listenerName().isEmpty()
                ? safest
                : byListener.get(config.listenerName().toUpperCase(Locale.ROOT));
        if (chosen == null) {
            throw new ConfigException(
                    HttpConfig.LISTENER, config.listenerName(), "Name one of " + byListener.keySet() + ".");
        }
        if (safest.authenticates() && !chosen.authenticates()) {
            throw new ConfigException(
                    HttpConfig.LISTENER,
                    config.listenerName(),
                    "That would leave the HTTP API open. Name a listener whose clients log in.");
        }
        return chosen;
    }

    /** Returns the caller's permissions, or empty if the caller is not authenticated. It may take milliseconds. */
    Optional<Permissions> permissionsOf(Channel channel, String authorization) {
        AccessView view = access.get();
        return listenerSecurity
                .identify(channel, authorization, view.credentials())
                .map(principal -> view.permissionsOf(principal, addressOf(channel)));
    }

    private static InetAddress addressOf(Channel channel) {
        return channel.remoteAddress() instanceof InetSocketAddress remote
                ? remote.getAddress()
                : InetAddress.getLoopbackAddress();
    }

    /**
     * The value of the WWW-Authenticate header. {@code Basic} makes a browser ask its user for a name and a password.
     */
    String challenge() {
        return listenerSecurity.takesPasswords() ? "Basic realm=\"Tarry\", charset=\"UTF-8\"" : "Bearer";
    }
}
