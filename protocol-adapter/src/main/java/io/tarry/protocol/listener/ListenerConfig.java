package io.tarry.protocol.listener;

import static io.tarry.protocol.listener.TransportConfig.ADVERTISED_LISTENERS;
import static io.tarry.protocol.listener.TransportConfig.LISTENERS;
import static io.tarry.protocol.listener.TransportConfig.LISTENER_PROTOCOLS;

import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.security.auth.SecurityProtocol;

/** The three settings that describe listeners, checked against each other. Immutable. */
final class ListenerConfig {
    private static final List<String> PROTOCOLS = List.of("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL");

    private final Map<String, Listener> listeners;
    private final Map<String, Listener> advertised;
    private final Map<String, SecurityProtocol> protocolByName = new LinkedHashMap<>();

    ListenerConfig(String listenersText, String advertisedText, String protocolsText) {
        listeners = parseListeners(LISTENERS, listenersText);
        advertised = parseListeners(ADVERTISED_LISTENERS, advertisedText);
        checkListeners(listenersText, parseProtocols(protocolsText));
        checkAdvertised(advertisedText);
    }

    Map<String, SecurityProtocol> protocols() {
        return Collections.unmodifiableMap(protocolByName);
    }

    List<Listener> all() {
        return List.copyOf(listeners.values());
    }

    /** The advertised address of a listener that has been bound to its port. The host may still be a wildcard. */
    Listener advertisedFor(Listener bound) {
        Listener given = advertised.getOrDefault(bound.name(), bound);
        return given.port() == 0 ? given.withPort(bound.port()) : given;
    }

    private void checkListeners(String text, Map<String, String> protocols) {
        if (listeners.isEmpty()) {
            throw new ConfigException(
                    LISTENERS, text, "Give at least one, such as " + TransportConfig.DEFAULT_LISTENER + ".");
        }
        for (String name : listeners.keySet()) {
            String protocol = protocols.getOrDefault(name, name);
            if (!PROTOCOLS.contains(protocol)) {
                throw new ConfigException(
                        LISTENERS,
                        text,
                        "%s is not a protocol. Name the listener after one of %s, or add %s:PLAINTEXT or the like to %s."
                                .formatted(name, PROTOCOLS, name, LISTENER_PROTOCOLS));
            }
            protocolByName.put(name, SecurityProtocol.forName(protocol));
        }
    }

    private void checkAdvertised(String text) {
        for (Listener listener : advertised.values()) {
            if (!listeners.containsKey(listener.name())) {
                throw new ConfigException(
                        ADVERTISED_LISTENERS,
                        text,
                        "No listener is named %s. Use one of %s.".formatted(listener.name(), listeners.keySet()));
            }
            if (listener.isWildcard() && !listener.host().isEmpty()) {
                throw new ConfigException(
                        ADVERTISED_LISTENERS,
                        text,
                        "Clients cannot connect to " + listener.host() + ". Give a name or address they can reach.");
            }
        }
    }

    private static Map<String, Listener> parseListeners(String setting, String text) {
        Map<String, Listener> byName = new LinkedHashMap<>();
        for (String entry : entries(text)) {
            Listener listener;
            try {
                listener = Listener.parse(entry);
            } catch (IllegalArgumentException e) {
                throw new ConfigException(setting, text, e.getMessage());
            }
            if (byName.put(listener.name(), listener) != null) {
                throw new ConfigException(
                        setting,
                        text,
                        "Two listeners are named %s. Give each its own name, and its protocol in %s."
                                .formatted(listener.name(), LISTENER_PROTOCOLS));
            }
        }
        return byName;
    }

    private static Map<String, String> parseProtocols(String text) {
        Map<String, String> byName = new HashMap<>();
        for (String entry : entries(text.toUpperCase(Locale.ROOT))) {
            String[] pair = entry.split("\\s*:\\s*", -1);
            if (pair.length != 2 || !PROTOCOLS.contains(pair[1])) {
                throw new ConfigException(
                        LISTENER_PROTOCOLS,
                        text,
                        "Write each entry as NAME:PLAINTEXT, or with another of " + PROTOCOLS + ".");
            }
            byName.put(pair[0], pair[1]);
        }
        return byName;
    }

    private static List<String> entries(String text) {
        return Arrays.stream(text.split(","))
                .map(String::strip)
                .filter(entry -> !entry.isEmpty())
                .toList();
    }
}
