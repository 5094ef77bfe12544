package io.tarry.store.testing;

import io.tarry.store.env.Disk;
import io.tarry.store.env.DiskFile;
import io.tarry.store.env.LocalDisk;
import java.io.Closeable;
import java.io.IOException;
import java.io.SyncFailedException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/** The real disk, except that a test can make every write and sync block. Thread-safe. */
public final class StallingDisk implements Disk {
    private final Disk disk = new LocalDisk();
    private final AtomicInteger waiting = new AtomicInteger();
    private volatile CompletableFuture<Void> responsive = CompletableFuture.completedFuture(null);

    public void stall() {
        responsive = new CompletableFuture<>();
    }

    public void recover() {
        responsive.complete(null);
    }

    /** How many threads wait for the disk. */
    public int waitingThreads() {
        return waiting.get();
    }

    private void awaitDisk() {
        waiting.incrementAndGet();
        responsive.join();
        waiting.decrementAndGet();
    }

    @Override
    public DiskFile open(Path path) throws IOException {
        DiskFile file = disk.open(path);
        return (DiskFile) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {DiskFile.class}, (proxy, method, arguments) -> {
                    if (Set.of("write", "sync").contains(method.getName())) {
                        awaitDisk();
                    }
                    try {
                        return method.invoke(file, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                });
    }

    @Override
    public boolean exists(Path path) {
        return disk.exists(path);
    }

    @Override
    public List<Path> list(Path folder) throws IOException {
        return disk.list(folder);
    }

    @Override
    public void createFolder(Path folder) throws IOException {
        disk.createFolder(folder);
    }

    @Override
    public void rename(Path from, Path to) throws IOException {
        disk.rename(from, to);
    }

    @Override
    public void delete(Path file) throws IOException {
        disk.delete(file);
    }

    @Override
    public void syncFolder(Path folder) throws SyncFailedException {
        disk.syncFolder(folder);
    }

    @Override
    public long usableBytes(Path folder) throws IOException {
        return disk.usableBytes(folder);
    }

    @Override
    public Closeable tryLock(Path file) throws IOException {
        return disk.tryLock(file);
    }
}
