package io.tarry.server;

import io.tarry.store.env.Disk;
import io.tarry.store.env.DiskFile;
import io.tarry.store.env.Environment;
import io.tarry.store.env.FileMapping;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Runs {@code tarry serve} on a disk that a test can make fail, which a real disk allows only to root. While a file named
 * {@code stalled} exists in the folder that {@code -Dfaults} names, every change to the disk hangs. While one named {@code
 * full} exists, the disk reports no free space.
 */
public final class FaultyDiskMain {
    private static final Path FAULTS = Path.of(System.getProperty("faults"));
    private static final Set<String> CHANGES =
            Set.of("write", "resize", "sync", "syncFolder", "rename", "delete", "replace");

    private FaultyDiskMain() {}

    public static void main(String[] arguments) {
        Main.tuneLibraries();
        Environment real = Environment.system();
        var faulty = new Environment(real.clock(), withFaults(Disk.class, real.disk()), real.runner(), real.heap());
        System.exit(Main.serveOnly(new ServeCommand(() -> faulty)).execute(arguments));
    }

    private static <T> T withFaults(Class<T> type, T real) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> {
                    while (CHANGES.contains(method.getName()) && Files.exists(FAULTS.resolve("stalled"))) {
                        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
                    }
                    if (method.getName().equals("usableBytes") && Files.exists(FAULTS.resolve("full"))) {
                        return 0L;
                    }
                    try {
                        Object result = method.invoke(real, arguments);
                        if (result instanceof DiskFile file) {
                            return withFaults(DiskFile.class, file);
                        }
                        return result instanceof FileMapping mapping ? withFaults(FileMapping.class, mapping) : result;
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                }));
    }
}
