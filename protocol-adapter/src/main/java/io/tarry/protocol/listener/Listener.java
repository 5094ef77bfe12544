package io.tarry.protocol.listener;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * An entry of {@code listeners} or {@code advertised.listeners}.
 *
 * @param host a name or an address without brackets; empty means every interface
 * @param port 0 means any free port
 */
public record Listener(String name, String host, int port) {
    private static final Pattern FORM =
            Pattern.compile("([\\w-]+)://(?:\\[([0-9a-zA-Z:.%]+)]|([\\w.-]*)):([0-9]{1,5})");
    private static final int MAX_PORT = 65_535;

    /**
     * Reads {@code NAME://host:port}.
     *
     * @throws IllegalArgumentException with a message that shows the right form
     */
    public static Listener parse(String text) {
        Matcher parts = FORM.matcher(text.strip());
        if (!parts.matches() || Integer.parseInt(parts.group(4)) > MAX_PORT) {
            throw new IllegalArgumentException(
                    "Write each listener as NAME://host:port, such as PLAINTEXT://127.0.0.1:9092, with a port up to "
                            + MAX_PORT + " and an IPv6 address in brackets.");
        }
        String host = parts.group(2) != null ? parts.group(2) : parts.group(3);
        return new Listener(parts.group(1).toUpperCase(Locale.ROOT), host, Integer.parseInt(parts.group(4)));
    }

    public Listener withPort(int newPort) {
        return new Listener(name, host, newPort);
    }

    public boolean isWildcard() {
        return host.chars().allMatch(c -> c == '0' || c == '.' || c == ':');
    }

    /** The address as {@code host:port}, with an IPv6 host in brackets. */
    public String address() {
        String shownHost = host.isEmpty() ? "0.0.0.0" : host;
        return (host.contains(":") ? "[" + host + "]" : shownHost) + ":" + port;
    }

    @Override
    public String toString() {
        return name + "://" + address();
    }
}
