package io.tarry.server;

import io.tarry.protocol.net.ServerThreads;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.protocol.types.Type;
import org.slf4j.ILoggerFactory;
import org.slf4j.LoggerFactory;

/**
 * Speeds up the start by loading Kafka's tables of APIs, errors and settings, and Netty's native library, on a second
 * thread while the command line is parsed.
 */
final class Preloader implements Runnable {
    private final CompletableFuture<ILoggerFactory> logging = new CompletableFuture<>();

    private Preloader() {}

    static void start() {
        // Initialise Type before starting the thread. Its initialiser uses its own subclasses, so two threads that
        // reach it at the same time can deadlock.
        var unusedType = Type.BOOLEAN;
        var preloader = new Preloader();
        var thread = new Thread(preloader, "tarry-preloader");
        thread.setDaemon(true);
        thread.start();
        preloader.logging.complete(LoggerFactory.getILoggerFactory());
    }

    @Override
    public void run() {
        var unusedKey = ApiKeys.API_VERSIONS;
        var unusedError = Errors.NONE;
        logging.join(); // A logger that is created while SLF4J is still initialising is only a substitute.
        var unusedSettings = TarryServer.definitions();
        ServerThreads.preload();
    }
}
