package io.tarry.bench.server;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/**
 * A baseline that does the least that a Java broker could do. One thread reads requests, appends them to one file with
 * {@code write} and responds to each with a few bytes. It does not validate, index or flush anything.
 */
public final class FloorServer {
    private static final int BUFFER_BYTES = 4 << 20;
    private static final int ANSWER_BYTES = 64;

    private final FileChannel log;
    private final ByteBuffer answers = ByteBuffer.allocateDirect(BUFFER_BYTES);

    private FloorServer(FileChannel log) {
        this.log = log;
    }

    /** Runs the server. The arguments are the port and the file to append to. */
    public static void main(String[] arguments) throws IOException {
        try (FileChannel log =
                        FileChannel.open(Path.of(arguments[1]), StandardOpenOption.CREATE, StandardOpenOption.APPEND);
                ServerSocketChannel listener = ServerSocketChannel.open();
                Selector selector = Selector.open()) {
            listener.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(arguments[0])));
            listener.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
            var floor = new FloorServer(log);
            while (selector.isOpen()) {
                selector.select(floor::serve);
            }
        }
    }

    private void serve(SelectionKey key) {
        try {
            if (key.channel() instanceof ServerSocketChannel listener) {
                listener.accept()
                        .setOption(StandardSocketOptions.TCP_NODELAY, true)
                        .configureBlocking(false)
                        .register(key.selector(), SelectionKey.OP_READ, ByteBuffer.allocateDirect(BUFFER_BYTES));
            } else {
                serve((SocketChannel) key.channel(), (ByteBuffer) key.attachment());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void serve(SocketChannel client, ByteBuffer requests) throws IOException {
        if (client.read(requests) < 0) {
            client.close();
            return;
        }
        int whole = 0;
        answers.clear();
        while (requests.position() - whole >= Integer.BYTES
                && requests.position() - whole - Integer.BYTES >= requests.getInt(whole)) {
            whole += Integer.BYTES + requests.getInt(whole);
            answers.putInt(ANSWER_BYTES - Integer.BYTES).position(answers.position() + ANSWER_BYTES - Integer.BYTES);
        }
        if (whole > 0) {
            log.write(requests.slice(0, whole));
            for (answers.flip(); answers.hasRemaining(); ) {
                client.write(answers);
            }
            requests.flip().position(whole).compact();
        }
    }
}
