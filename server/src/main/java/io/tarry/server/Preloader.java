package io.tarry.server;

import io.tarry.protocol.net.ServerThreads;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.protocol.types.Type;
import org.slf4j.ILoggerFactory;
import org.slf4j.LoggerFactory;

/** Loads Kafka's tables of APIs, errors and settings, and Netty's native library, while the command line is read. */
final class Preloader implements Runnable {
    private final CompletableFuture<ILoggerFactory> logging = new CompletableFuture<>();

    private Preloader() {}

    static void start() {
        // Type initialises its own subclasses, so two threads that both reach it first can deadlock.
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
        logging.join(); // A logger that is asked for while logging is being set up is only a stand-in.
        var unusedSettings = TarryServer.definitions();
        ServerThreads.preload();
    }
}
