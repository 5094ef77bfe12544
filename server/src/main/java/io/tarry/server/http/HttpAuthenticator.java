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

/** Finds out who is calling, as the clients of one of Kafka's listeners prove that. Thread-safe. */
public record HttpAuthenticator(ListenerSecurity listenerSecurity, Supplier<AccessView> access) {
    /**
     * Chooses the listener whose TLS and logins the API takes: the one that is named, or else the first of the safest.
     *
     * @throws ConfigException if that would leave the API open beside a listener that is not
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

    /** Empty for a stranger. It may take milliseconds. */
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

    /** With {@code Basic}, a browser asks its user for a name and a password. */
    String challenge() {
        return listenerSecurity.takesPasswords() ? "Basic realm=\"Tarry\", charset=\"UTF-8\"" : "Bearer";
    }
}
