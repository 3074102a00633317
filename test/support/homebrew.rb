# The few methods of Homebrew that our formula uses, so that its install and test blocks run without Homebrew.
# Usage: ruby homebrew.rb FORMULA SYSTEM PROCESSOR [ARCHIVE_FOLDER]
# Prints the download for that platform. Given the archives, it installs into ~/prefix and runs the test block.
require "digest"
require "fileutils"
require "pathname"
require "tmpdir"

FORMULA, SYSTEM, PROCESSOR, ARCHIVES = ARGV
PREFIX = Pathname(Dir.home)/"prefix"

class Pathname
  def install(file)
    FileUtils.mv(file, tap(&:mkpath))
  end
end

class Formula
  FIELDS = {}

  class << self
    %i[desc homepage version license url sha256].each { |name| define_method(name) { |value| FIELDS[name] = value } }
    %w[macos linux arm intel].each do |name|
      define_method("on_#{name}") { |&block| block.call if [SYSTEM, PROCESSOR].include?(name) }
    end
    def test(&block)
      define_method(:test, &block)
    end
  end

  def version
    FIELDS.fetch(:version)
  end

  def bin
    PREFIX/"bin"
  end

  def testpath
    Pathname(Dir.home)
  end

  def shell_output(command)
    `#{command}`.tap { raise "failed: #{command}" unless $?.success? }
  end

  def assert_match(wanted, text)
    text.include?(wanted) ? puts("matched #{wanted}") : raise("no #{wanted} in #{text}")
  end

  def generate_completions_from_executable(*command)
    %w[bash zsh fish].each { |shell| (PREFIX/shell).write(shell_output([*command, shell].join(" "))) }
  end
end

load FORMULA
url, sha256 = Formula::FIELDS.fetch_values(:url, :sha256)
puts "#{url} #{sha256}"
exit unless ARCHIVES

archive = File.join(ARCHIVES, File.basename(url))
raise "wrong checksum" unless Digest::SHA256.file(archive).hexdigest == sha256
Dir.mktmpdir do |stage|
  system("tar", "-xzf", archive, "-C", stage, exception: true)
  Dir.chdir(stage) { Hark.new.install }
end
Hark.new.test
