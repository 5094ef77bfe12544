package io.tarry.replication.net;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import java.util.Collection;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A node of a cluster, and the address of its cluster port. */
public record Voter(int id, String host, int port) implements Comparable<Voter> {
    private static final Pattern FORM =
            Pattern.compile("([0-9]{1,9})\\s*@\\s*(?:\\[([0-9a-fA-F:.]+)]|([\\w.-]{1,253})):([0-9]{1,5})");
    private static final int MAX_PORT = 65_535;

    /** Reads {@code id@host:port}, or throws {@link IllegalArgumentException}. */
    public static Voter parse(String text) {
        Matcher parts = FORM.matcher(text.strip());
        int port = parts.matches() ? Integer.parseInt(parts.group(4)) : 0;
        if (port < 1 || port > MAX_PORT) {
            throw new IllegalArgumentException("Write each node as id@host:port, such as 1@tarry-1:9292.");
        }
        return new Voter(
                Integer.parseInt(parts.group(1)), parts.group(2) == null ? parts.group(3) : parts.group(2), port);
    }

    public static void writeAll(Collection<Voter> members, Encoder out) {
        out.putInt(members.size());
        members.forEach(member -> out.putString(member.toString()));
    }

    public static List<Voter> readAll(Decoder in) {
        return Stream.generate(() -> parse(in.getString())).limit(in.getInt()).toList();
    }

    public String address() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }

    @Override
    public int compareTo(Voter other) {
        return Integer.compare(id, other.id);
    }

    @Override
    public String toString() {
        return id + "@" + address();
    }
}
