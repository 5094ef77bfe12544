package io.tarry.server;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.List;
import org.slf4j.LoggerFactory;

/**
 * Turns SIGTERM and SIGINT into a request to stop.
 *
 * <p>A shutdown hook can make the exit code 0 only by halting the JVM, which skips the other hooks, such as the one
 * that deletes the codecs' unpacked libraries. So this uses {@code sun.misc.Signal}, through reflection because the
 * compiler's warning about that class cannot be suppressed.
 */
final class StopSignals {
    private StopSignals() {}

    static void onStop(Runnable action) {
        InvocationHandler handle = (proxy, method, arguments) -> {
            action.run();
            return null;
        };
        try {
            Class<?> signal = Class.forName("sun.misc.Signal");
            Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
            Object handler =
                    Proxy.newProxyInstance(StopSignals.class.getClassLoader(), new Class<?>[] {handlerType}, handle);
            for (String name : List.of("TERM", "INT")) {
                signal.getMethod("handle", signal, handlerType)
                        .invoke(null, signal.getConstructor(String.class).newInstance(name), handler);
            }
        } catch (ReflectiveOperationException e) {
            LoggerFactory.getLogger(StopSignals.class)
                    .warn("This JVM does not let Tarry handle signals, so a stop will be abrupt. Run it without -Xrs.");
        }
    }
}
