package io.tarry.protocol.login;

import static java.util.Objects.requireNonNull;

import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.security.auth.SecurityProtocol;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The {@link ListenerSecurity} of each of a server's listeners, and the login threads that they share. Thread-safe. */
public final class ServerSecurity implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ServerSecurity.class);
    private static final int LOGIN_THREADS = 2;
    private static final long RELOAD_PERIOD_MS = 1000;

    private final Map<String, ListenerSecurity> byListener = new LinkedHashMap<>();
    private final List<ListenerTls> reloaded = new ArrayList<>();

    /** The pool's queue is bounded by the number of connections, since each has at most one login step pending. */
    private @Nullable ScheduledExecutorService threads;

    /**
     * Reads the key stores.
     *
     * @param protocols the security protocol of each listener, by name
     * @throws ConfigException if a setting or a file is wrong
     */
    public ServerSecurity(Map<String, SecurityProtocol> protocols, Map<String, String> settings) {
        checkListenerNames(protocols.keySet(), settings.keySet());
        protocols.forEach((name, protocol) -> {
            if (protocol == SecurityProtocol.PLAINTEXT) {
                byListener.put(name, ListenerSecurity.OPEN);
            } else {
                var listenerSecurity =
                        new SecuredListener(protocol, new SecurityConfig(name, protocol, settings), this::threads);
                listenerSecurity.tls().ifPresent(tls -> {
                    reloaded.add(tls);
                    LOG.info("The listener {} encrypts with {}.", name, tls.engineName());
                });
                byListener.put(name, listenerSecurity);
            }
        });
        if (!reloaded.isEmpty()) {
            var unused = threads()
                    .scheduleWithFixedDelay(
                            () -> reloaded.forEach(ListenerTls::reloadIfChanged),
                            RELOAD_PERIOD_MS,
                            RELOAD_PERIOD_MS,
                            TimeUnit.MILLISECONDS);
        }
    }

    /**
     * Refuses a per-listener setting that matches no listener. A misspelled name would otherwise leave the intended
     * listener less protected.
     */
    private static void checkListenerNames(Set<String> listeners, Set<String> settings) {
        for (String setting : settings) {
            if (setting.startsWith(SecurityConfig.LISTENER_PREFIX)
                    && SecurityConfig.definition().names().stream()
                            .noneMatch(own ->
                                    listeners.stream().anyMatch(name -> SecurityConfig.isFor(name, setting, own)))) {
                throw new ConfigException(
                        "The setting %s names no listener. Use one of %s.".formatted(setting, listeners));
            }
        }
    }

    private synchronized ScheduledExecutorService threads() {
        if (threads == null) {
            threads = Executors.newScheduledThreadPool(
                    LOGIN_THREADS, new DefaultThreadFactory("tarry-login", /* daemon= */ true));
        }
        return threads;
    }

    public ListenerSecurity ofListener(String listenerName) {
        return requireNonNull(byListener.get(listenerName));
    }

    /** The security of each listener by name, in the order of the {@code listeners} setting. */
    public Map<String, ListenerSecurity> byListenerName() {
        return Collections.unmodifiableMap(byListener);
    }

    @Override
    public synchronized void close() {
        if (threads != null) {
            threads.shutdownNow();
        }
    }
}
